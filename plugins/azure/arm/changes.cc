#include "plugins/azure/arm/changes.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/cloud/compare.h"

namespace hawser::azure {
namespace {

// A pool may have thousands of members.
constexpr int kMaxFields = 100;

std::string ShownValue(const std::string& key, JsonView value) {
  if (!value.exists()) return "";
  if (absl::StartsWith(key, "destinationAddressPrefix")) {
    const size_t count = value.json().is_array() ? value.json().size() : 1;
    return absl::StrCat(count, count == 1 ? " address" : " addresses");
  }
  if (value.json().is_string()) return value.Text();
  if (!value.json().is_structured()) return cloud::DumpJson(value.json());
  if (!value["name"].exists() && value["id"].exists()) {
    const std::string id = IdOf(value);
    const bool pool = Same(LastSegment(WithoutSegments(id, 1)), "backendAddressPools");
    return (pool ? LastSegment(WithoutSegments(id, 2)) + "/" : "") + LastSegment(id);
  }
  std::vector<std::string> parts;
  for (const JsonView item : value.Items()) parts.push_back(ShownValue("", item));
  const JsonView object = value["properties"].exists() ? value["properties"] : value;
  for (const auto& [name, member] : object.Members()) {
    // What Azure fills in is there in a real run, and not in a dry one.
    if (name == "provisioningState" || name == "loadBalancingRules") continue;
    parts.push_back(absl::StrCat(name, "=", ShownValue(name, member)));
  }
  return absl::StrJoin(parts, value.json().is_array() ? "," : " ");
}

// An object's members, or an array's by their names. Nothing for an array of other things.
std::map<std::string, JsonView> PartsOf(JsonView value) {
  std::map<std::string, JsonView> parts;
  for (const auto& [key, member] : value.Members()) parts[key] = member;
  for (const JsonView item : value.Items()) {
    if (!NameOf(item).empty()) parts[NameOf(item)] = item;
  }
  return parts;
}

void AddFields(const std::string& path, const std::string& key, JsonView from, JsonView to,
               pb::Change& change) {
  if (from.json() == to.json() || change.fields_size() >= kMaxFields) return;
  std::map<std::string, JsonView> old_parts = PartsOf(from);
  std::map<std::string, JsonView> new_parts = PartsOf(to);
  const bool reference = !to["name"].exists() && to["id"].exists();
  const bool child_came_or_went =
      !NameOf(from.exists() ? from : to).empty() && !path.empty() && from.exists() != to.exists();
  if ((old_parts.empty() && new_parts.empty()) || reference || child_came_or_went) {
    pb::FieldChange& field = *change.add_fields();
    field.set_field(path);
    field.set_from(ShownValue(key, from));
    field.set_to(ShownValue(key, to));
    if (child_came_or_went && field.from().empty() && field.to().empty()) {
      *(to.exists() ? field.mutable_to() : field.mutable_from()) = "present";
    }
    return;
  }
  for (const auto& part : old_parts) new_parts.try_emplace(part.first);
  for (const auto& [name, part] : new_parts) {
    const std::string below =
        name == "properties" ? path : absl::StrCat(path, path.empty() ? "" : "/", name);
    AddFields(below, name, old_parts[name], part, change);
  }
}

std::string KindOf(const std::string& id) {
  static const auto* const kKinds = new Tags{
      {"backendAddressPools", "BackendAddressPool"},
      {"loadBalancers", "LoadBalancer"},
      {"networkInterfaces", "NetworkInterface"},
      {"networkSecurityGroups", "NetworkSecurityGroup"},
      {"privateEndpointConnections", "PrivateEndpointConnection"},
      {"privateLinkServices", "PrivateLinkService"},
      {"publicIPAddresses", "PublicIPAddress"},
      {"routeTables", "RouteTable"},
      {"subnets", "Subnet"},
      {"virtualMachineScaleSets", "VirtualMachineScaleSet"},
      {"virtualMachines", "VirtualMachineScaleSetVM"},
  };
  const std::string type = LastSegment(WithoutSegments(id, 1));
  return kKinds->contains(type) ? kKinds->at(type) : type;
}

}  // namespace

pb::Change DescribeChange(const std::string& id, const Json& before, const Json& after) {
  pb::Change change;
  change.set_kind(KindOf(id));
  const std::optional<ResourceId> parsed = ResourceId::Parse(id);
  change.set_name(parsed.has_value() ? absl::StrJoin(parsed->names, "/") : LastSegment(id));
  if (after.is_null()) {
    change.set_action(pb::CHANGE_ACTION_DELETE);
    return change;
  }
  change.set_action(before.is_null() ? pb::CHANGE_ACTION_CREATE : pb::CHANGE_ACTION_UPDATE);
  AddFields("", "", JsonView(before), JsonView(after), change);
  return change;
}

}  // namespace hawser::azure
