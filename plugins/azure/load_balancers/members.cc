#include "plugins/azure/load_balancers/members.h"

#include <algorithm>
#include <deque>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "plugins/azure/instances/machine.h"

namespace hawser::azure {
namespace {

constexpr const char* kMemberships = "loadBalancerBackendAddressPools";
constexpr const char* kTemplates = "networkInterfaceConfigurations";
constexpr size_t kMaxInstancesAtOnce = 64;

enum class MemberKind : uint8_t { kInterface, kScaleSet, kInstance };

MemberKind KindOfMember(const std::string& id) {
  const std::string type = LastSegment(WithoutSegments(id, 1));
  if (Same(type, "networkInterfaces")) return MemberKind::kInterface;
  return Same(type, "virtualMachines") ? MemberKind::kInstance : MemberKind::kScaleSet;
}

JsonView NetworkProfile(JsonView member, MemberKind kind) {
  return kind == MemberKind::kInstance
             ? Property(member, "networkProfileConfiguration")
             : Property(member, "virtualMachineProfile")["networkProfile"];
}

// Compute merges what it is sent, and refuses some of what it returns, such as secrets left blank.
Json NetworkPart(const Json& member, MemberKind kind) {
  const JsonView view(member);
  Json body = {{"location", view["location"].json()}};
  if (view["extendedLocation"].exists()) body["extendedLocation"] = view["extendedLocation"].json();
  if (kind == MemberKind::kScaleSet) {
    body["properties"]["virtualMachineProfile"]["networkProfile"] =
        NetworkProfile(view, kind).json();
    return body;
  }
  for (const char* key : {"networkProfileConfiguration", "hardwareProfile"}) {
    if (Property(view, key).exists()) body["properties"][key] = Property(view, key).json();
  }
  return body;
}

bool MayJoin(JsonView member, MemberKind kind, bool v6) {
  if (kind == MemberKind::kInterface) return !InState(member, "Failed");
  const JsonView profile = kind == MemberKind::kInstance
                               ? member["properties"]
                               : Property(member, "virtualMachineProfile");
  // The images of Windows Server 2019, which lose their network in an IPv6 pool.
  if (v6 &&
      absl::StartsWith(LastSegment(IdOf(profile["storageProfile"]["imageReference"])), "17763")) {
    return false;
  }
  const std::string power = PowerState(member);
  return kind == MemberKind::kScaleSet || power == "running" || power == "starting";
}

std::string BalancerStem(const std::string& pool_id) {
  const std::string name = absl::AsciiStrToLower(LastSegment(WithoutSegments(pool_id, 2)));
  return std::string(absl::StripSuffix(name, "-internal"));
}

// The pools of an IP configuration, which is a view into a document that the caller may edit.
Json& MembershipsOf(JsonView ip_configuration) {
  return const_cast<Json&>(ip_configuration.json())["properties"][kMemberships];
}

void EditMember(Json& member, MemberKind kind, const MemberChanges::Wish& wish,
                sdk::CallContext& context) {
  const JsonView view(member);
  if (!view.exists() || InState(view, "Deleting")) return;
  const bool plain = kind == MemberKind::kInterface;
  const JsonView templates = NetworkProfile(view, kind)[kTemplates];
  for (const JsonView interface : plain ? std::vector{view} : templates.Items()) {
    for (const JsonView each : Property(interface, "ipConfigurations").Items()) {
      const std::vector<JsonView> pools = Property(each, kMemberships).Items();
      for (size_t index = pools.size(); index-- > 0;) {
        if (wish.leaves.contains(IdOf(pools[index]))) MembershipsOf(each).erase(index);
      }
    }
  }
  const JsonView primary = plain ? view : PrimaryOf(templates);
  for (const auto& [pool_id, v6] : wish.joins) {
    if (!primary.exists() || !MayJoin(view, kind, v6)) continue;
    const JsonView configuration = IpConfiguration(primary, v6);
    bool joined = false;
    bool elsewhere = false;
    for (const JsonView pool : Property(configuration, kMemberships).Items()) {
      joined |= Same(IdOf(pool), pool_id);
      elsewhere |= BalancerStem(IdOf(pool)) != BalancerStem(pool_id);
    }
    if (joined) continue;
    if (configuration.exists() && !elsewhere) {
      MembershipsOf(configuration).push_back(Reference(pool_id));
      continue;
    }
    context.AddWarning(
        "BackendSkipped",
        absl::StrCat("some VMs cannot join the pool ", LastSegment(pool_id), ": they ",
                     elsewhere ? "are behind another load balancer"
                               : "have no IP configuration of its family"));
  }
}

}  // namespace

std::string MemberOf(JsonView ip_configuration) {
  const std::string interface = WithoutSegments(IdOf(ip_configuration), 2);
  const std::string owner = WithoutSegments(interface, 2);
  return MachineId::FromResourceId(owner).has_value() ? owner : interface;
}

absl::Status MemberChanges::Apply(Workspace& azure, sdk::CallContext& context) const {
  std::deque<absl::Status> statuses;
  std::vector<Write> first;
  NameMap<std::vector<Write>> instances_by_set;
  for (const auto& entry : changes_) {
    const MemberKind kind = KindOfMember(entry.first);
    const auto apply = [&context, &entry, kind](Json& member) {
      EditMember(member, kind, entry.second, context);
      return absl::OkStatus();
    };
    Write write = {entry.first, {{&context, &statuses.emplace_back(), apply}}};
    if (kind != MemberKind::kInterface) {
      write.body = [kind](const Json& member) { return NetworkPart(member, kind); };
    }
    if (kind == MemberKind::kInstance) write.query = {{"$expand", "instanceView"}};
    (kind == MemberKind::kInstance ? instances_by_set[WithoutSegments(entry.first, 2)] : first)
        .push_back(std::move(write));
  }
  azure.Commit(first);
  const size_t at_once =
      std::min<size_t>(azure.config().instance_writes_at_once, kMaxInstancesAtOnce);
  for (const auto& [set, writes] : instances_by_set) azure.Commit(writes, at_once);
  absl::Status failure;
  for (const absl::Status& status : statuses) failure.Update(status);
  return failure;
}

}  // namespace hawser::azure
