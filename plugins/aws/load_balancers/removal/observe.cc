#include "plugins/aws/load_balancers/removal/observe.h"

#include <string>
#include <vector>

#include "hawser/base/status.h"
#include "plugins/aws/load_balancers/network/observe.h"
#include "plugins/aws/load_balancers/security_groups/diff.h"
#include "plugins/aws/load_balancers/v2/ownership.h"

namespace hawser::aws::lb::removal {
namespace {

absl::StatusOr<std::vector<v2::TargetGroup>> FindTargetGroups(const Job& job, const Names& names) {
  HAWSER_ASSIGN_OR_RETURN(const auto all, job.survey.TargetGroups());
  std::vector<v2::TargetGroup> groups;
  for (const v2::TargetGroup& group : *all) {
    if (v2::MayBelongTo(names, group)) groups.push_back(group);
  }
  HAWSER_ASSIGN_OR_RETURN(const StringSet own, v2::OwnTargetGroups(job, names, groups));
  std::erase_if(groups, [&](const v2::TargetGroup& group) { return !own.contains(group.name); });
  return groups;
}

}  // namespace

absl::StatusOr<Observed> Observe(const Job& job, const CommonSpec& spec) {
  const Account& account = job.survey.account();
  const Names& names = spec.names;
  Observed observed;
  HAWSER_ASSIGN_OR_RETURN(observed.classic, account.classic.Find(job.context, names.balancer));
  HAWSER_ASSIGN_OR_RETURN(observed.v2, account.v2.Find(job.context, names.balancer));
  if (observed.v2.has_value()) {
    HAWSER_ASSIGN_OR_RETURN(const StringMap attributes,
                            account.v2.Attributes(job.context, observed.v2->arn));
    observed.deletion_protected = ValueOf(attributes, v2::kDeletionProtection) == "true";
  }
  HAWSER_ASSIGN_OR_RETURN(observed.target_groups, FindTargetGroups(job, names));
  HAWSER_ASSIGN_OR_RETURN(observed.groups, job.survey.Groups());
  for (const std::string& name : {names.classic_group, names.v2_group}) {
    const SecurityGroup* group = DisposableGroup(spec, *observed.groups, name);
    if (group == nullptr) continue;
    HAWSER_ASSIGN_OR_RETURN(const bool borrowed,
                            IsGroupUsedElsewhere(job, group->id, names.balancer));
    if (borrowed) observed.borrowed_groups.insert(group->id);
  }
  return observed;
}

}  // namespace hawser::aws::lb::removal
