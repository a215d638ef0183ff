#include "plugins/aws/load_balancers/removal/diff.h"

#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

#include "plugins/aws/load_balancers/security_groups/diff.h"

namespace hawser::aws::lb::removal {
namespace {

// The operator's groups from which a Classic ELB's Nodes may admit all traffic on its account.
StringSet SharedSources(const CommonSpec& spec, const Observed& observed) {
  if (!observed.classic.has_value()) return {};
  const StringSet& attached = observed.classic->groups;
  const SecurityGroups& groups = *observed.groups;
  const SecurityGroup* managed = DisposableGroup(spec, groups, spec.names.classic_group);
  if (managed != nullptr && attached.contains(managed->id)) return {};

  if (spec.security_groups.empty() || !attached.contains(spec.security_groups[0])) {
    // The annotations are gone or have changed, so any might have been the first.
    return Minus(attached,
                 StringSet(spec.extra_security_groups.begin(), spec.extra_security_groups.end()));
  }
  const std::string& first = spec.security_groups[0];
  if (absl::c_any_of(groups, [&](const auto& it) { return HasRuleFrom(it.second, first); })) {
    return {first};
  }
  // cloud-provider-aws may have preferred a group with the cluster's tag to one without.
  const auto in_cluster = [&](const std::string& id) {
    return groups.contains(id) && groups.at(id).in_cluster;
  };
  StringSet tagged = attached;
  std::erase_if(tagged,
                [&](const std::string& id) { return in_cluster(first) || !in_cluster(id); });
  return tagged;
}

void CloseNodeGroups(const CommonSpec& spec, const Observed& observed, const StringSet& sources,
                     Plan& plan) {
  RuleIntent intent{.balancer = spec.names.balancer};
  for (const auto& [id, group] : *observed.groups) {
    intent.released_sources = group.in_cluster ? sources : StringSet();
    intent.released_probes.clear();
    if (HasRuleOfBalancer(group.rules, intent.balancer)) {
      for (const v2::TargetGroup& target_group : observed.target_groups) {
        intent.released_probes.insert(target_group.probed_port());
      }
    }
    if (Step* step = DiffNodeGroup(spec, group, intent, plan)) step->Essential();
  }
}

}  // namespace

absl::StatusOr<Plan> Diff(const CommonSpec& spec, const Observed& observed) {
  const std::string& name = spec.names.balancer;
  if (observed.deletion_protected) {
    return absl::FailedPreconditionError(
        absl::StrCat("load balancer ", name, " has deletion protection, and is left whole; turn ",
                     v2::kDeletionProtection, " off in AWS to let the deletion go on"));
  }
  Plan plan;
  const StringSet sources = SharedSources(spec, observed);
  CloseNodeGroups(spec, observed, sources, plan);
  if (observed.classic.has_value()) {
    plan.Delete("LoadBalancer", name, classic::Delete{})
        .InterruptsTraffic()
        .ChangesAddress()
        .Essential();
  }
  // Two load balancers that are deleted together each kept their shared rule for the other.
  if (!sources.empty()) CloseNodeGroups(spec, observed, sources, plan);
  if (observed.v2.has_value()) {
    plan.Delete("LoadBalancer", name, v2::Delete{})
        .InterruptsTraffic()
        .ChangesAddress()
        .Essential();
  }
  for (const v2::TargetGroup& group : observed.target_groups) {
    plan.Delete("TargetGroup", group.name, v2::DeleteTargetGroup{group.name});
  }
  for (const std::string& group_name : {spec.names.classic_group, spec.names.v2_group}) {
    if (const SecurityGroup* group = DisposableGroup(spec, *observed.groups, group_name)) {
      RetireManagedGroup(spec, *group, observed.borrowed_groups.contains(group->id),
                         *observed.groups, plan);
    }
  }
  return plan;
}

}  // namespace hawser::aws::lb::removal
