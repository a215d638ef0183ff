#include "plugins/gcp/instances/nodes.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/ip.h"
#include "hawser/base/status.h"
#include "hawser/cloud/compare.h"
#include "hawser/cloud/node.h"
#include "plugins/gcp/config/syntax.h"
#include "plugins/gcp/instances/lookup.h"

namespace hawser::gcp {
namespace {

bool IsManaged(const pb::Node& node) {
  return cloud::ValueOf(node.labels(), "components.gke.io/gke-unmanaged-node") != "true" &&
         (node.provider_id().empty() || absl::StartsWith(node.provider_id(), kProviderIdPrefix));
}

// Another project's Node may belong to a second copy of the plugin, and the host settles that only
// once this one has said "not found". That answer could cost a Node with a silent kubelet its life,
// though, so such a Node gets the look-up's error.
bool IsAliveElsewhere(const Cluster& cluster, const pb::Node& node) {
  const absl::StatusOr<Link> link = ParseProviderId(node.provider_id());
  return link.ok() && link->project != cluster.project && !cluster.flags.multi_project &&
         cloud::KubeletReports(node);
}

std::string Ipv6Of(JsonView interface) {
  std::string address = interface["ipv6Address"].Text();
  if (!address.empty() || interface["ipv6AccessType"].Text() != "EXTERNAL") return address;
  const std::vector<JsonView> configs = interface["ipv6AccessConfigs"].Items();
  return configs.empty() ? "" : configs.back()["externalIpv6"].Text();
}

void AddAddresses(const Instance& instance, bool ipv6_first, pb::Instance& answer) {
  std::vector<std::pair<pb::NodeAddressType, IpAddress>> all;
  // The access config of a stopped instance has no address.
  const auto add = [&](pb::NodeAddressType type, const std::string& text) {
    if (const auto address = IpAddress::Parse(text); address.ok()) all.emplace_back(type, *address);
  };
  for (const JsonView interface : instance.view()["networkInterfaces"].Items()) {
    add(pb::NODE_ADDRESS_TYPE_INTERNAL_IP, interface["networkIP"].Text());
    for (const JsonView config : interface["accessConfigs"].Items()) {
      add(pb::NODE_ADDRESS_TYPE_EXTERNAL_IP, config["natIP"].Text());
    }
    add(pb::NODE_ADDRESS_TYPE_INTERNAL_IP, Ipv6Of(interface));
  }
  for (const bool v4 : {!ipv6_first, ipv6_first}) {
    for (const auto& [type, address] : all) {
      if (address.is_v4() == v4) cloud::AddAddress(answer, type, address.ToString());
    }
  }
}

void AddPodRanges(const Instance& instance, const Config& config, pb::Instance& answer) {
  const auto add = [&](const std::string& text) {
    if (const auto range = Cidr::Parse(text); range.ok()) answer.add_pod_cidrs(range->ToString());
  };
  std::vector<JsonView> aliases = instance.first_interface()["aliasIpRanges"].Items();
  if (!config.secondary_range.empty()) {
    std::stable_partition(aliases.begin(), aliases.end(), [&](JsonView alias) {
      return alias["subnetworkRangeName"].Text() == config.secondary_range;
    });
  }
  const std::string ipv6 = Ipv6Of(instance.first_interface()) + "/112";
  if (config.ipv6_first) add(ipv6);
  for (const JsonView alias : aliases) add(alias["ipCidrRange"].Text());
  if (!config.ipv6_first) add(ipv6);
}

absl::Status Answer(const Config& config, pb::Purpose purpose,
                    const absl::StatusOr<std::optional<Instance>>& found, pb::Instance& answer) {
  HAWSER_RETURN_IF_ERROR(found.status());
  if (!found->has_value()) {
    answer.set_state(pb::INSTANCE_STATE_NOT_FOUND);
    return absl::OkStatus();
  }
  const Instance& instance = **found;
  if (purpose != pb::PURPOSE_CHECK && !instance.first_interface().exists()) {
    return absl::UnavailableError(
        absl::StrCat("instance ", instance.link.name, " has no network interface"));
  }
  // TERMINATED is Google's word for an instance that is switched off.
  const std::string status = instance.view()["status"].Text();
  const bool stopped = status == "TERMINATED" || status == "STOPPED" || status == "SUSPENDED";
  answer.set_state(stopped ? pb::INSTANCE_STATE_STOPPED : pb::INSTANCE_STATE_RUNNING);
  const std::string zone = instance.link.Place();
  answer.set_provider_id(
      absl::StrCat(kProviderIdPrefix, instance.link.project, "/", zone, "/", instance.link.name));
  answer.set_zone(zone);
  answer.set_region(RegionOf(zone));
  answer.set_instance_type(NameOf(instance.view()["machineType"].Text()));
  AddAddresses(instance, config.ipv6_first, answer);
  AddPodRanges(instance, config, answer);
  return absl::OkStatus();
}

}  // namespace

void DescribeNodes(const Cluster& cluster, const sdk::CallContext& context,
                   const pb::GetInstancesRequest& request, pb::GetInstancesResponse& response) {
  google::protobuf::RepeatedPtrField<pb::Node> managed;
  for (const pb::Node& node : request.nodes()) {
    if (IsManaged(node)) *managed.Add() = node;
  }
  const Instances instances = FindInstances(cluster, context, managed);
  for (const pb::Node& node : request.nodes()) {
    pb::Instance& answer = *response.add_instances();
    answer.set_node_name(node.name());
    if (!IsManaged(node)) {
      answer.set_state(pb::INSTANCE_STATE_NOT_MANAGED);
    } else if (IsAliveElsewhere(cluster, node)) {
      answer.set_state(pb::INSTANCE_STATE_NOT_FOUND);
    } else if (const absl::Status status =
                   Answer(cluster.config, request.purpose(), instances.at(node.name()), answer);
               !status.ok()) {
      *answer.mutable_result() = sdk::ResultFromStatus(status);
    }
  }
}

}  // namespace hawser::gcp
