#include "plugins/aws/instances/topology.h"

#include <set>

#include "hawser/base/log.h"
#include "plugins/aws/query/errors.h"

namespace hawser::aws {
namespace {

constexpr size_t kTopologyIdsPerRequest = 100;

}  // namespace

std::map<std::string, absl::StatusOr<Topology::Layers>> Topology::Describe(
    const Cluster& cluster, const sdk::CallContext& context,
    const std::vector<const Instance*>& instances) {
  {
    const absl::MutexLock lock(&mutex_);
    const absl::Time now = clock_();
    std::erase_if(resting_until_, [&](const auto& entry) { return entry.second <= now; });
  }
  std::map<std::string, absl::StatusOr<Layers>> results;
  std::vector<const Instance*> batch;
  for (const Instance* instance : instances) {
    // Asked anew for each, since one batch may show that a whole type has no topology.
    if (WorthAsking(*instance)) batch.push_back(instance);
    if (batch.size() == kTopologyIdsPerRequest) {
      DescribeBatch(cluster, context, std::exchange(batch, {}), results);
    }
  }
  if (!batch.empty()) DescribeBatch(cluster, context, batch, results);
  return results;
}

void Topology::DescribeBatch(const Cluster& cluster, const sdk::CallContext& context,
                             const std::vector<const Instance*>& batch,
                             std::map<std::string, absl::StatusOr<Layers>>& results) {
  std::set<std::string> ids;
  for (const Instance* instance : batch) ids.insert(instance->id);
  std::map<std::string, Layers> found;
  const absl::Status status = cluster.ec2.List(
      context, "DescribeInstanceTopology", Params().SetList("InstanceId", ids), "instanceSet",
      [&](const Xml& xml) { found[xml.Text("instanceId")] = xml.Texts("networkNodeSet"); });
  if (absl::IsPermissionDenied(status) || ErrorCode(status) == "UnsupportedOperation" ||
      ErrorCode(status) == "InvalidAction") {
    LogWarning("Nodes get no topology labels for a day", {{"err", status.message()}});
    return Rest("");
  }

  std::set<std::string> types_with_topology;
  for (const Instance* instance : batch) {
    if (found.contains(instance->id)) types_with_topology.insert(instance->type);
  }
  for (const Instance* instance : batch) {
    const bool needed = cluster.config.needs_topology(instance->type);
    if (!status.ok()) {
      if (needed) results[instance->id] = status;
    } else if (found.contains(instance->id)) {
      results[instance->id] = found[instance->id];
    } else {
      Rest(needed || types_with_topology.contains(instance->type) ? instance->id : instance->type);
    }
  }
}

bool Topology::WorthAsking(const Instance& instance) {
  // EC2 gives the topology of running instances only.
  if (instance.state != "running" || instance.type.empty()) return false;
  const absl::MutexLock lock(&mutex_);
  return !resting_until_.contains("") && !resting_until_.contains(instance.type) &&
         !resting_until_.contains(instance.id);
}

void Topology::Rest(const std::string& key) {
  const absl::MutexLock lock(&mutex_);
  resting_until_[key] = clock_() + absl::Hours(24);
}

}  // namespace hawser::aws
