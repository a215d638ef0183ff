#include "plugins/gcp/load_balancers/backends.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/cloud/compare.h"
#include "hawser/cloud/load_balancer.h"
#include "plugins/gcp/config/syntax.h"

namespace hawser::gcp::lb {
namespace {

void AddTagOf(const Instance& instance, Backends& backends) {
  std::string longest;
  for (const std::string& tag : instance.view()["tags"]["items"].Texts()) {
    if (absl::StartsWith(instance.link.name, tag) && tag.size() > longest.size()) longest = tag;
  }
  longest.empty() ? backends.untagged.insert(instance.link.name) : backends.tags.insert(longest);
}

}  // namespace

absl::StatusOr<Backends> ChooseBackends(const Cluster& cluster,
                                        const google::protobuf::RepeatedPtrField<pb::Node>& nodes,
                                        const Instances& instances) {
  Backends backends = {.tags = cluster.config.node_tags};
  cloud::StringSet missing;
  cloud::StringSet unusable;
  for (const pb::Node& node : nodes) {
    if (!node.backend()) continue;
    if (node.undecided()) {
      backends.undecided.insert(InstanceName(node));
      continue;
    }
    const absl::StatusOr<std::optional<Instance>>& found = instances.at(node.name());
    if (!found.ok() && !absl::IsInvalidArgument(found.status())) return found.status();
    if (found.ok() && !found->has_value()) {
      missing.insert(node.name());
    } else if (!found.ok() || (*found)->link.project != cluster.project ||
               RegionOf((*found)->link.Place()) != cluster.region) {
      unusable.insert(node.name());
    } else {
      const Instance& instance = **found;
      backends.zones[instance.link.Place()].push_back(
          {instance.link, instance.subnet(),
           cloud::ValueOf(node.labels(), "cloud.google.com/gke-node-pool-subnet")});
      if (cluster.config.node_tags.empty()) AddTagOf(instance, backends);
    }
  }
  const std::string place =
      absl::StrCat("project ", cluster.project, " and region ", cluster.region);
  if (!unusable.empty()) {
    backends.notices.push_back(
        {"NodesLeftOut", absl::StrCat("These Nodes get no traffic, since they are not in ", place,
                                      ": ", cloud::FirstFew(unusable))});
  }
  missing.merge(unusable);
  HAWSER_RETURN_IF_ERROR(cloud::CheckBackendsRemain(backends.zones.size(), missing,
                                                    "no Node has an instance in " + place));
  for (auto& [zone, members] : backends.zones) {
    std::sort(members.begin(), members.end(),
              [](const Member& a, const Member& b) { return a.link < b.link; });
  }
  return backends;
}

}  // namespace hawser::gcp::lb
