#include "plugins/aws/load_balancers/classic/diff.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "plugins/aws/load_balancers/classic/diff_listeners.h"
#include "plugins/aws/load_balancers/network/subnets.h"
#include "plugins/aws/load_balancers/security_groups/diff.h"

namespace hawser::aws::lb::classic {
namespace {

constexpr absl::string_view kKind = "LoadBalancer";

ManagedGroup WantedGroup(const Spec& spec) {
  ManagedGroup group{
      .name = spec.names.classic_group,
      .description = absl::StrCat("Security group for Kubernetes ELB ", spec.names.balancer, " (",
                                  spec.names.service, ")")};
  for (const std::string& range : spec.source_ranges) {
    for (const int port : spec.open_ports) group.rules.emplace(OnPort("tcp", port, range), "");
    group.rules.emplace(PathMtuDiscovery(range), "");
  }
  return group;
}

// The protocol's letter case does not matter; the path's does.
HealthCheck Comparable(HealthCheck health) {
  const size_t colon = std::min(health.target.find(':'), health.target.size());
  health.target.replace(0, colon, absl::AsciiStrToUpper(health.target.substr(0, colon)));
  return health;
}

class BalancerDiff {
 public:
  BalancerDiff(const Spec& spec, const Observed& observed)
      : spec_(spec), observed_(observed), around_(observed.around), name_(spec.names.balancer) {}

  absl::StatusOr<Plan> Run() && {
    plan_.problem = observed_.problem;
    plan_.notices = around_.backends.notices;
    HAWSER_RETURN_IF_ERROR(ChooseGroups());
    if (observed_.balancer.has_value()) {
      balancer_ = *observed_.balancer;
      DiffScheme();
      DiffSubnets();
      DiffGroups();
      if (observed_.attributes.has_value()) DiffAttributes(*observed_.attributes);
      if (observed_.tags.has_value()) DiffTags(*observed_.tags);
    } else {
      HAWSER_RETURN_IF_ERROR(CreateBalancer());
      DiffAttributes(DefaultAttributes());
      OpenNodeGroups(/*recheck=*/!spec_.security_groups.empty());
    }
    DiffListeners(spec_, balancer_, plan_);
    DiffHealthCheck();
    DiffInstances();
    CloseNodeGroups();
    if (const auto* old = DisposableGroup(spec_, *around_.groups, spec_.names.classic_group);
        old != nullptr && !spec_.security_groups.empty()) {
      RetireManagedGroup(spec_, *old, around_.managed_group_borrowed, *around_.groups, plan_);
    }
    ReportDrift(plan_);
    return std::move(plan_);
  }

 private:
  absl::Status ChooseGroups() {
    std::vector<std::string> first = spec_.security_groups;
    if (first.empty()) {
      HAWSER_ASSIGN_OR_RETURN(first.emplace_back(),
                              DiffManagedGroup(spec_, WantedGroup(spec_), *around_.groups, plan_));
    }
    groups_ = WithExtraGroups(std::move(first), spec_);
    return absl::OkStatus();
  }

  absl::Status CreateBalancer() {
    HAWSER_ASSIGN_OR_RETURN(const std::vector<std::string> subnets, around_.chosen_subnets);
    std::vector<std::string> routes;
    for (const Listener& listener : spec_.listeners) {
      balancer_.listeners[listener.port] = listener;
      routes.push_back(ListenerText(listener));
    }
    plan_
        .Create(kKind, name_,
                Create{spec_.internal, spec_.listeners, subnets, groups_, spec_.Tags()})
        .Field("type", "", TypeName(spec_.kind))
        .Field("scheme", "", SchemeName(spec_.internal))
        .Field("listeners", "", Listed(routes))
        .Field("subnets", "", Listed(subnets))
        .Field("securityGroups", "", Listed(groups_))
        .Field("tags", "", Listed(spec_.Tags()))
        .ChangesAddress()
        .After(kGroupsLane)
        .Essential();
    return absl::OkStatus();
  }

  void DiffScheme() {
    if (balancer_.internal == spec_.internal) return;
    plan_.permanent_drift.push_back(absl::StrCat("it is ", SchemeName(balancer_.internal), ", not ",
                                                 SchemeName(spec_.internal)));
  }

  // AWS allows one subnet in a zone and no fewer than one in all. So new zones come first, then a
  // zone at a time changes its subnet, and old zones go last.
  void DiffSubnets() {
    // Discovery follows the scheme that is asked for. In private subnets, a load balancer that
    // stays internet-facing would be cut off.
    if (balancer_.internal != spec_.internal && spec_.subnets.empty()) return;
    if (!around_.chosen_subnets.ok()) return plan_.problem.Update(around_.chosen_subnets.status());
    if (around_.chosen_subnets->empty()) return;
    const StringSet wanted(around_.chosen_subnets->begin(), around_.chosen_subnets->end());
    StringSet surplus = Minus(balancer_.subnets, wanted);
    StringSet in_new_zones;
    StringMap swaps;
    for (const std::string& id : Minus(wanted, balancer_.subnets)) {
      const auto rival =
          absl::c_find_if(surplus, [&](const std::string& old) { return Zone(old) == Zone(id); });
      if (rival == surplus.end()) {
        in_new_zones.insert(id);
      } else {
        swaps.emplace(surplus.extract(rival).value(), id);
      }
    }
    Attach(in_new_zones);
    for (const auto& [old, id] : swaps) {
      Detach({old});
      Attach({id});
    }
    Detach(surplus);
  }

  [[nodiscard]] std::string Zone(const std::string& id) const {
    const Subnet* subnet = FindSubnet(*around_.subnets, id);
    return subnet == nullptr ? id : subnet->zone;
  }

  void Attach(const StringSet& subnets) {
    if (subnets.empty()) return;
    plan_.Update(kKind, name_, AttachSubnets{subnets})
        .Field("subnets", "", Listed(subnets))
        .InLane("subnets");
  }

  void Detach(const StringSet& subnets) {
    if (subnets.empty()) return;
    plan_.Update(kKind, name_, DetachSubnets{subnets})
        .Field("subnets", Listed(subnets), "")
        .InterruptsTraffic()
        .InLane("subnets");
  }

  // The Nodes admit a new first group before it is attached, so that no connection is refused.
  // But if the VPC does not list one of the groups, AWS may refuse the set, and nothing would ever
  // revoke that rule.
  void DiffGroups() {
    const bool attachable =
        absl::c_all_of(WithExtraGroups(spec_.security_groups, spec_), [&](const std::string& id) {
          return around_.groups->contains(id) || balancer_.groups.contains(id);
        });
    if (attachable || spec_.security_groups.empty() || balancer_.groups.contains(primary())) {
      OpenNodeGroups(/*recheck=*/false);
    }
    if (balancer_.groups == StringSet(groups_.begin(), groups_.end())) return;
    Step& step = plan_.Update(kKind, name_, SetGroups{groups_})
                     .Field("securityGroups", Listed(balancer_.groups), Listed(groups_))
                     .InLane(kGroupsLane);
    if (balancer_.groups.contains(primary())) return;
    step.After(NodeGroupLane(primary()));
    for (const std::string& id : around_.backends.groups) step.After(NodeGroupLane(id));
    if (!spec_.security_groups.empty()) OpenNodeGroups(/*recheck=*/true);
  }

  // `recheck` is for a first group that others may share: until this load balancer had it, the last
  // of them was free to revoke the rule that was observed.
  void OpenNodeGroups(bool recheck) {
    ForEachNodeGroup(*around_.groups, around_.backends, [&](const SecurityGroup& group, bool used) {
      if (!used) return;
      const RuleIntent intent{.balancer = name_,
                              .wanted = {{AllTraffic(primary()), ""}},
                              .satisfied_by = AcceptedSources(group)};
      if (Step* step = DiffNodeGroup(spec_, group, intent, plan_, recheck))
        step->After(kGroupsLane);
    });
  }

  // An operator may have narrowed the first group's rule. And if that group has no cluster tag,
  // cloud-provider-aws may have opened the Nodes to one that has.
  [[nodiscard]] StringSet AcceptedSources(const SecurityGroup& node_group) const {
    StringSet sources = {primary()};
    if (spec_.security_groups.empty() || InCluster(primary())) return sources;
    for (const std::string& id : groups_) {
      if (InCluster(id) && node_group.rules.contains(AllTraffic(id))) sources.insert(id);
    }
    return sources;
  }

  void CloseNodeGroups() {
    StringSet former;
    if (!balancer_.groups.contains(primary())) {
      former = Minus(balancer_.groups, StringSet(groups_.begin(), groups_.end()));
    }
    // The rules from a managed group go with that group.
    if (const auto* managed = FindGroupByName(*around_.groups, spec_.names.classic_group)) {
      former.erase(managed->id);
    }
    for (const auto& [id, group] : *around_.groups) {
      if (!group.in_cluster) continue;
      RuleIntent intent{.balancer = name_, .released_sources = former};
      if (!around_.backends.groups_uncertain && !around_.backends.groups.contains(id)) {
        intent.released_sources.insert(primary());
      }
      if (Step* step = DiffNodeGroup(spec_, group, intent, plan_)) step->After(kGroupsLane);
    }
  }

  void DiffAttributes(const StringMap& actual) {
    if (Differing(spec_.attributes, actual).empty()) return;
    plan_.Update("LoadBalancerAttributes", name_, SetAttributes{spec_.attributes})
        .Fields(actual, spec_.attributes);
  }

  void DiffTags(const StringMap& actual) {
    const StringSet surplus = SurplusTags(spec_.Tags(), actual);
    if (spec_.reconcile_drift && !surplus.empty()) {
      plan_.Update(kKind, name_, RemoveTags{surplus})
          .Field("tags", Listed(surplus), "")
          .NeedsOptional("elasticloadbalancing:RemoveTags");
    }
    if (const StringMap missing = Differing(spec_.additional_tags, actual); !missing.empty()) {
      plan_.Update(kKind, name_, AddTags{missing}).Field("tags", "", Listed(missing));
    }
  }

  void DiffHealthCheck() {
    const HealthCheck& from = balancer_.health;
    const HealthCheck& to = spec_.health;
    if (Comparable(from) == Comparable(to)) return;
    const auto old = [](int value) { return value == 0 ? "" : absl::StrCat(value); };
    plan_.Update("HealthCheck", name_, SetHealthCheck{to})
        .Field("target", from.target, to.target)
        .Field("interval", old(from.interval), to.interval)
        .Field("timeout", old(from.timeout), to.timeout)
        .Field("healthyThreshold", old(from.healthy_threshold), to.healthy_threshold)
        .Field("unhealthyThreshold", old(from.unhealthy_threshold), to.unhealthy_threshold);
  }

  void DiffInstances() {
    const StringSet wanted = around_.backends.InstancesGiven(balancer_.instances);
    if (const StringSet missing = Minus(wanted, balancer_.instances); !missing.empty()) {
      plan_.Create("Targets", name_, Register{missing})
          .Field("targets", "", Listed(missing))
          .InLane("instances");
    }
    if (const StringSet surplus = Minus(balancer_.instances, wanted); !surplus.empty()) {
      plan_.Delete("Targets", name_, Deregister{surplus})
          .Field("targets", Listed(surplus), "")
          .InLane("instances");
    }
  }

  [[nodiscard]] const std::string& primary() const { return groups_.front(); }

  [[nodiscard]] bool InCluster(const std::string& id) const {
    const auto group = around_.groups->find(id);
    return group != around_.groups->end() && group->second.in_cluster;
  }

  const Spec& spec_;
  const Observed& observed_;
  const Surroundings& around_;
  const std::string& name_;
  // As observed, or as its creation leaves it.
  Balancer balancer_;
  // The wanted ones, in order.
  std::vector<std::string> groups_;
  Plan plan_;
};

}  // namespace

absl::StatusOr<Plan> Diff(const Spec& spec, const Observed& observed) {
  return BalancerDiff(spec, observed).Run();
}

}  // namespace hawser::aws::lb::classic
