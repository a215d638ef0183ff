#include "plugins/azure/instances/machine.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "hawser/cloud/compare.h"
#include "hawser/cloud/node.h"

namespace hawser::azure {

std::optional<MachineId> MachineId::FromResourceId(absl::string_view text) {
  const std::optional<ResourceId> id = ResourceId::Parse(text);
  if (!id.has_value()) return std::nullopt;
  if (Same(id->type, "Microsoft.Compute/virtualMachines")) {
    return MachineId{id->subscription, id->group, "", id->names[0]};
  }
  if (!Same(id->type, "Microsoft.Compute/virtualMachineScaleSets/virtualMachines")) {
    return std::nullopt;
  }
  // The last segment may also be the instance's name, SET_NUMBER.
  const std::string number = id->names[1].substr(id->names[1].rfind('_') + 1);
  if (number.empty() || !absl::c_all_of(number, absl::ascii_isdigit)) return std::nullopt;
  return MachineId{id->subscription, id->group, id->names[0], number};
}

std::optional<MachineId> MachineId::FromProviderId(absl::string_view text) {
  return absl::ConsumePrefix(&text, kProviderIdPrefix) ? FromResourceId(text) : std::nullopt;
}

std::string MachineId::ToString() const {
  const std::string set = scale_set.empty() ? "" : "virtualMachineScaleSets/" + scale_set + "/";
  return ComputeId(subscription, group, absl::StrCat(set, "virtualMachines/", name));
}

bool IsUnmanaged(const pb::Node& node) {
  return Same(cloud::ValueOf(node.labels(), "kubernetes.azure.com/managed"), "false");
}

std::string GroupOf(const Config& config, const pb::Node& node) {
  const std::string group = cloud::ValueOf(node.labels(), "kubernetes.azure.com/resource-group");
  return group.empty() ? config.resource_group : group;
}

std::string InternalAddress(const pb::Node& node, bool v6) {
  return cloud::FirstAddress(node, pb::NODE_ADDRESS_TYPE_INTERNAL_IP, /*ipv4=*/!v6);
}

std::string PowerState(JsonView machine) {
  for (const JsonView status : Property(machine, "instanceView")["statuses"].Items()) {
    const std::string code = absl::AsciiStrToLower(status["code"].Text());
    if (absl::StartsWith(code, "powerstate/")) return LastSegment(code);
  }
  return "";
}

JsonView IpConfiguration(JsonView interface, bool v6) {
  const JsonView all = Property(interface, "ipConfigurations");
  if (!v6) return PrimaryOf(all);
  for (const JsonView each : all.Items()) {
    if (Same(Property(each, "privateIPAddressVersion").Text(), "IPv6")) return each;
  }
  return {};
}

}  // namespace hawser::azure
