#include "plugins/aws/load_balancers/v2/diff.h"

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "plugins/aws/load_balancers/network/subnets.h"
#include "plugins/aws/load_balancers/security_groups/diff.h"
#include "plugins/aws/load_balancers/v2/diff_ports.h"
#include "plugins/aws/load_balancers/v2/group_rules.h"

namespace hawser::aws::lb::v2 {
namespace {

constexpr absl::string_view kKind = "LoadBalancer";

StringSet Column(const std::vector<SubnetMapping>& mappings, std::string SubnetMapping::* field) {
  StringSet values;
  for (const SubnetMapping& mapping : mappings) {
    if (!(mapping.*field).empty()) values.insert(mapping.*field);
  }
  return values;
}

absl::Status CheckOnePerSubnet(absl::string_view suffix, const std::vector<std::string>& values,
                               const std::vector<std::string>& subnets) {
  if (values.empty() || values.size() == subnets.size()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "annotation service.beta.kubernetes.io/aws-load-balancer-", suffix, ": has ", values.size(),
      " entries, but needs one for each of the ", subnets.size(), " subnets: ", Listed(subnets)));
}

absl::StatusOr<std::vector<SubnetMapping>> WantedMappings(const Spec& spec,
                                                          const Surroundings& around) {
  HAWSER_ASSIGN_OR_RETURN(const std::vector<std::string> ids, around.chosen_subnets);
  HAWSER_RETURN_IF_ERROR(CheckOnePerSubnet("eip-allocations", spec.allocation_ids, ids));
  HAWSER_RETURN_IF_ERROR(CheckOnePerSubnet("private-ipv4-addresses", spec.private_addresses, ids));
  std::vector<SubnetMapping> mappings;
  StringSet zones;
  for (size_t i = 0; i < ids.size(); ++i) {
    mappings.push_back({ids[i], spec.allocation_ids.empty() ? "" : spec.allocation_ids[i],
                        spec.private_addresses.empty() ? "" : spec.private_addresses[i]});
    if (const Subnet* subnet = FindSubnet(*around.subnets, ids[i])) zones.insert(subnet->zone);
  }
  if (spec.kind == Kind::kApplication && zones.size() < 2) {
    return absl::InvalidArgumentError(absl::StrCat(
        "an Application Load Balancer needs subnets in two zones, but has only ", Listed(ids)));
  }
  return mappings;
}

// Whether the set of attached groups follows the Service. AWS gives none to an NLB that was created
// without.
bool ControlsGroups(const Spec& spec, const Observed& observed) {
  if (!observed.balancer.has_value()) return spec.wants_groups;
  return !observed.balancer->groups.empty() && (spec.wants_groups || spec.reconcile_drift);
}

class BalancerDiff {
 public:
  BalancerDiff(const Spec& spec, const Observed& observed)
      : spec_(spec), observed_(observed), around_(observed.around), name_(spec.names.balancer) {}

  absl::StatusOr<Plan> Run() && {
    plan_.problem = observed_.problem;
    plan_.problem.Update(around_.backends.problem);
    plan_.notices = around_.backends.notices;
    if (WantsManagedGroup(spec_, observed_)) {
      HAWSER_ASSIGN_OR_RETURN(
          managed_, DiffManagedGroup(spec_, WantedManagedGroup(spec_), *around_.groups, plan_));
    }
    HAWSER_RETURN_IF_ERROR(observed_.balancer ? UpdateBalancer(*observed_.balancer)
                                              : CreateBalancer());
    const StringSet kept = DiffPorts(spec_, observed_, plan_);
    // After the listeners: whoever sees this NLB's client rules must also see what it probes.
    DiffNodeGroups();
    DeleteUnusedGroups(observed_, kept, plan_);
    if (const auto* old = DisposableGroup(spec_, *around_.groups, spec_.names.v2_group);
        old != nullptr && managed_.empty()) {
      RetireManagedGroup(spec_, *old, around_.managed_group_borrowed, *around_.groups, plan_);
    }
    ReportDrift(plan_);
    return std::move(plan_);
  }

 private:
  [[nodiscard]] std::vector<std::string> WantedGroups() const {
    if (!ControlsGroups(spec_, observed_)) return {};
    std::vector<std::string> first = spec_.security_groups;
    if (!managed_.empty()) first.insert(first.begin(), managed_);
    return WithExtraGroups(std::move(first), spec_);
  }

  absl::Status CreateBalancer() {
    HAWSER_RETURN_IF_ERROR(spec_.creation_error);
    HAWSER_RETURN_IF_ERROR(around_.backends.problem);
    HAWSER_ASSIGN_OR_RETURN(subnets_, WantedMappings(spec_, around_));
    const std::string type = TypeName(spec_.kind);
    const std::vector<std::string> groups = WantedGroups();
    plan_.Create(kKind, name_, Create{type, spec_.internal, subnets_, groups, spec_.Tags()})
        .Field("type", "", type)
        .Field("scheme", "", SchemeName(spec_.internal))
        .Field("subnets", "", Listed(*around_.chosen_subnets))
        .Field("allocationIds", "", Listed(spec_.allocation_ids))
        .Field("privateAddresses", "", Listed(spec_.private_addresses))
        .Field("securityGroups", "", Listed(groups))
        .Field("tags", "", Listed(spec_.Tags()))
        .ChangesAddress()
        .After(kGroupsLane)
        .Essential();
    DiffAttributes({});
    return absl::OkStatus();
  }

  absl::Status UpdateBalancer(const Balancer& balancer) {
    if (spec_.native && balancer.groups.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("load balancer ", name_, " was created without security groups, which ",
                       "this kind of Service needs and AWS cannot add; recreate the Service"));
    }
    if (!spec_.creation_error.ok()) {
      plan_.notices.push_back({kAnnotationIgnored, std::string(spec_.creation_error.message())});
    }
    subnets_ = balancer.subnets;
    if (balancer.internal == spec_.internal) {
      DiffSubnets(balancer);
      DiffAddresses();
    } else {
      plan_.permanent_drift.push_back(absl::StrCat("it is ", SchemeName(balancer.internal),
                                                   ", not ", SchemeName(spec_.internal)));
    }
    DiffGroups(balancer);
    if (observed_.attributes.has_value()) DiffAttributes(*observed_.attributes);
    DiffAllTags(balancer);
    return absl::OkStatus();
  }

  void DiffSubnets(const Balancer& balancer) {
    // Discovery that finds nothing any more is no reason to disturb a working load balancer.
    if (!around_.chosen_subnets.ok() || around_.chosen_subnets->empty()) return;
    const StringSet actual = Column(balancer.subnets, &SubnetMapping::subnet);
    const StringSet wanted(around_.chosen_subnets->begin(), around_.chosen_subnets->end());
    if (actual == wanted) return;
    if (!spec_.reconcile_drift) {
      plan_.drift.push_back(
          absl::StrCat("its subnets are ", Listed(actual), ", not ", Listed(wanted)));
      return;
    }
    auto mappings = WantedMappings(spec_, around_);
    if (!mappings.ok()) return plan_.problem.Update(mappings.status());
    for (SubnetMapping& mapping : *mappings) {
      for (const SubnetMapping& old : balancer.subnets) {
        if (old.subnet == mapping.subnet) mapping = old;
      }
    }
    Step& step = plan_.Update(kKind, name_, SetSubnets{*mappings})
                     .Field("subnets", Listed(actual), Listed(wanted))
                     .NeedsOptional("elasticloadbalancing:SetSubnets")
                     .InLane("subnets");
    if (!Minus(actual, wanted).empty()) step.InterruptsTraffic().ChangesAddress();
    former_subnets_ = std::exchange(subnets_, *std::move(mappings));
  }

  // As sets: cloud-provider-aws paired addresses with subnets in no fixed order.
  void DiffAddresses() {
    const StringSet allocations(spec_.allocation_ids.begin(), spec_.allocation_ids.end());
    if (allocations != Column(subnets_, &SubnetMapping::allocation_id)) {
      plan_.permanent_drift.emplace_back("its Elastic IPs");
    }
    const StringSet addresses(spec_.private_addresses.begin(), spec_.private_addresses.end());
    if (!addresses.empty() && addresses != Column(subnets_, &SubnetMapping::private_address)) {
      plan_.permanent_drift.emplace_back("its private addresses");
    }
  }

  void DiffGroups(const Balancer& balancer) {
    if (balancer.groups.empty()) {
      if (spec_.security_groups.empty() && spec_.extra_security_groups.empty()) return;
      plan_.notices.push_back(
          {kSecurityGroupsNotAttached,
           absl::StrCat("The security groups ",
                        Listed(WithExtraGroups(spec_.security_groups, spec_)),
                        " of the annotation service.beta.kubernetes.io/aws-load-balancer-",
                        spec_.extra_security_groups.empty() ? "" : "extra-",
                        "security-groups are not attached: AWS cannot add any to an NLB that was "
                        "created without. Recreate the Service to use them.")});
      return;
    }
    if (!ControlsGroups(spec_, observed_)) {
      if (!managed_.empty() && balancer.groups.size() > 1) {
        plan_.drift.push_back(absl::StrCat("it also has the security groups ",
                                           Listed(Minus(balancer.groups, {managed_}))));
      }
      return;
    }
    const std::vector<std::string> wanted = WantedGroups();
    if (wanted.empty() || balancer.groups == StringSet(wanted.begin(), wanted.end())) return;
    plan_.Update(kKind, name_, SetGroups{wanted})
        .Field("securityGroups", Listed(balancer.groups), Listed(wanted))
        .InLane(kGroupsLane)
        .After(NodeGroupLane(managed_));
  }

  void DiffAttributes(StringMap actual) {
    actual.merge(DefaultAttributes());
    StringMap changed = spec_.attributes;
    std::erase_if(changed, [&](const auto& it) { return ValueOf(actual, it.first) == it.second; });
    if (changed.empty()) return;
    plan_.Update("LoadBalancerAttributes", name_, SetAttributes{changed}).Fields(actual, changed);
  }

  void DiffAllTags(const Balancer& balancer) {
    bool drifted = DiffTags(kKind, name_, balancer.arn);
    for (const Port& port : spec_.ports) {
      const int number = port.listener.port;
      if (const auto found = observed_.listeners.find(number); found != observed_.listeners.end()) {
        drifted |= DiffTags("Listener", absl::StrCat(name_, ":", number), found->second.arn);
      }
      if (const ObservedGroup* group = observed_.GroupFor(spec_, port)) {
        drifted |= DiffTags("TargetGroup", group->name, group->arn);
      }
    }
    if (drifted) plan_.drift.emplace_back("its tags");
  }

  // Returns whether a difference is left as it is.
  bool DiffTags(absl::string_view kind, const std::string& name, const std::string& arn) {
    const auto actual = observed_.tags.find(arn);
    if (actual == observed_.tags.end()) return false;
    const StringMap missing = Differing(spec_.additional_tags, actual->second);
    if (!spec_.reconcile_drift) return !missing.empty();
    if (const StringSet surplus = SurplusTags(spec_.Tags(), actual->second); !surplus.empty()) {
      plan_.Update(kind, name, RemoveTags{arn, surplus})
          .Field("tags", Listed(surplus), "")
          .NeedsOptional("elasticloadbalancing:RemoveTags");
    }
    if (!missing.empty()) {
      plan_.Update(kind, name, AddTags{arn, missing}).Field("tags", "", Listed(missing));
    }
    return false;
  }

  void DiffNodeGroups() {
    ForEachNodeGroup(*around_.groups, around_.backends, [&](const SecurityGroup& group, bool used) {
      if (used) return Open(group);
      // cloud-provider-aws leaves its rules in a group without the cluster's tag. So that a
      // takeover writes nothing, they stay until the delete.
      if (!spec_.native && !group.in_cluster) return;
      RuleIntent intent{.balancer = name_};
      if (!spec_.native) intent.released_probes = ProbedPorts(spec_);
      if (HasRuleOfBalancer(group.rules, name_))
        DiffNodeGroup(spec_, group, std::move(intent), plan_);
    });
  }

  void Open(const SecurityGroup& group) {
    if (spec_.native) {
      const RuleIntent intent = SourceGroupRules(spec_, around_.backends, group.id, managed_);
      if (Step* step = DiffNodeGroup(spec_, group, intent, plan_)) step->After(kGroupsLane);
      return;
    }
    // While the subnets change, probes may come from the old ones or the new.
    StringSet ranges = RangesOf(subnets_);
    ranges.merge(RangesOf(former_subnets_));
    DiffNodeGroup(spec_, group, WithFormerProbes(RangeRules(spec_, ranges)), plan_);
    if (former_subnets_.empty()) return;
    const RuleIntent last = WithFormerProbes(RangeRules(spec_, RangesOf(subnets_)));
    if (Step* step = DiffNodeGroup(spec_, group, last, plan_)) step->After("subnets");
  }

  [[nodiscard]] RuleIntent WithFormerProbes(RuleIntent intent) const {
    for (const auto& [name, group] : observed_.target_groups) {
      if (group.balancers.contains(name_)) intent.released_probes.insert(group.probed_port());
    }
    intent.released_probes = Minus(std::move(intent.released_probes), ProbedPorts(spec_));
    return intent;
  }

  [[nodiscard]] StringSet RangesOf(const std::vector<SubnetMapping>& mappings) const {
    StringSet ranges;
    for (const SubnetMapping& mapping : mappings) {
      const Subnet* subnet = FindSubnet(*around_.subnets, mapping.subnet);
      if (subnet != nullptr && !subnet->cidr.empty()) ranges.insert(subnet->cidr);
    }
    return ranges;
  }

  const Spec& spec_;
  const Observed& observed_;
  const Surroundings& around_;
  const std::string& name_;
  // The managed group's id, or its name if it is new; empty if there is to be none.
  std::string managed_;
  // Those that it will have, and those that it had if they change.
  std::vector<SubnetMapping> subnets_;
  std::vector<SubnetMapping> former_subnets_;
  Plan plan_;
};

}  // namespace

absl::StatusOr<Plan> Diff(const Spec& spec, const Observed& observed) {
  return BalancerDiff(spec, observed).Run();
}

bool WantsManagedGroup(const Spec& spec, const Observed& observed) {
  if (spec.native) return true;
  if (spec.wants_groups && ControlsGroups(spec, observed)) return spec.security_groups.empty();
  // One that is attached from earlier days must still follow the Service's ports and ranges.
  const SecurityGroup* group = FindGroupByName(*observed.around.groups, spec.names.v2_group);
  return group != nullptr && observed.balancer.has_value() &&
         observed.balancer->groups.contains(group->id);
}

}  // namespace hawser::aws::lb::v2
