#include "plugins/tencent/instances.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/compare.h"
#include "hawser/cloud/node.h"

namespace hawser::tencent {
namespace {

void AddAddresses(pb::NodeAddressType type, const std::vector<std::string>& addresses,
                  pb::Instance& answer) {
  for (const std::string& address : addresses) cloud::AddAddress(answer, type, address);
}

// Upstream gave every Node this type, and Pods may select on it.
std::string TypeOf(const pb::Node& node, const Instance& instance) {
  for (const char* key : {"node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"}) {
    if (cloud::ValueOf(node.labels(), key) == "tencentcloud") return "tencentcloud";
  }
  return instance.type;
}

absl::Status Answer(const Config& config, const pb::Node& node, const Instances& by_id,
                    const Instances& by_address, pb::Instance& answer) {
  const std::string& provider_id = node.provider_id();
  const std::optional<std::string> id = InstanceIdOf(provider_id);
  if (!provider_id.empty() && !id.has_value()) {
    if (absl::c_any_of(kProviderIdPrefixes,
                       [&](const char* prefix) { return absl::StartsWith(provider_id, prefix); })) {
      return absl::InvalidArgumentError(absl::StrCat("providerID ", QuotedExcerpt(provider_id),
                                                     " is not tencentcloud:///ZONE/ins-XXXXXXXX"));
    }
    answer.set_state(pb::INSTANCE_STATE_NOT_MANAGED);
    return absl::OkStatus();
  }
  const Instances& index = id.has_value() ? by_id : by_address;
  const auto found = index.find(id.value_or(LookupAddressOf(node)));
  if (found == index.end() || found->second.destroyed()) {
    answer.set_state(found == index.end() ? pb::INSTANCE_STATE_NOT_FOUND
                                          : pb::INSTANCE_STATE_TERMINATED);
    return absl::OkStatus();
  }
  const Instance& instance = found->second;
  // SHUTDOWN is an instance in the recycle bin, which can be restored.
  const bool stopped = instance.state == "STOPPED" || instance.state == "SHUTDOWN";
  if (instance.vpc_id != config.vpc_id) {
    return absl::FailedPreconditionError(
        absl::StrCat("instance ", instance.id, " is in the VPC ", Quoted(instance.vpc_id),
                     ", and the plugin's vpc_id is ", config.vpc_id));
  }
  if (instance.zone.empty()) {
    return absl::UnavailableError(absl::StrCat("CVM lists ", instance.id, " with no zone"));
  }
  answer.set_state(stopped ? pb::INSTANCE_STATE_STOPPED : pb::INSTANCE_STATE_RUNNING);
  answer.set_provider_id(id.has_value()
                             ? provider_id
                             : absl::StrCat("tencentcloud:///", instance.zone, "/", instance.id));
  AddAddresses(pb::NODE_ADDRESS_TYPE_INTERNAL_IP, instance.private_ips, answer);
  AddAddresses(pb::NODE_ADDRESS_TYPE_EXTERNAL_IP, instance.public_ips, answer);
  answer.set_instance_type(TypeOf(node, instance));
  answer.set_zone(instance.zone);
  answer.set_region(config.site.region);
  return absl::OkStatus();
}

}  // namespace

absl::Status GetInstances(const Cluster& cluster, const sdk::CallContext& context,
                          const pb::GetInstancesRequest& request,
                          pb::GetInstancesResponse& response) {
  std::set<std::string> ids;
  std::set<std::string> addresses;
  for (const pb::Node& node : request.nodes()) {
    if (const std::optional<std::string> id = InstanceIdOf(node.provider_id())) ids.insert(*id);
    if (node.provider_id().empty()) addresses.insert(LookupAddressOf(node));
  }
  addresses.erase("");
  HAWSER_ASSIGN_OR_RETURN(const Instances by_id, cluster.InstancesById(context, ids));
  HAWSER_ASSIGN_OR_RETURN(const Instances by_address,
                          cluster.InstancesByAddress(context, addresses));
  for (const pb::Node& node : request.nodes()) {
    pb::Instance& answer = *response.add_instances();
    answer.set_node_name(node.name());
    const absl::Status status = Answer(cluster.config, node, by_id, by_address, answer);
    if (!status.ok()) *answer.mutable_result() = sdk::ResultFromStatus(status);
  }
  return absl::OkStatus();
}

}  // namespace hawser::tencent
