#include "plugins/aws/load_balancers/removal/observe.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"

#include "hawser/base/status.h"
#include "plugins/aws/load_balancers/api/errors.h"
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

// A listing that lags would leave a group behind, and with the load balancer goes the only sign of
// that. So these two hold the listings against what it refers to.

absl::Status CheckTargetGroupsListed(const Job& job, const v2::Balancer& balancer) {
  HAWSER_ASSIGN_OR_RETURN(const auto all, job.survey.TargetGroups());
  HAWSER_ASSIGN_OR_RETURN(const std::vector<v2::Listener> listeners,
                          job.survey.account().v2.Listeners(job.context, balancer.arn));
  for (const v2::Listener& listener : listeners) {
    for (const std::string& arn : listener.target_groups) {
      const auto is_it = [&](const v2::TargetGroup& group) { return group.arn == arn; };
      if (absl::c_none_of(*all, is_it)) return LookAgain("target group " + arn);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckGroupsListed(const Job& job, const Names& names, const StringSet& attached,
                               const SecurityGroups& listed) {
  for (const std::string& id : attached) {
    if (listed.contains(id)) continue;
    // One of the operator's may belong to another VPC, and so never be listed.
    HAWSER_ASSIGN_OR_RETURN(const std::optional<SecurityGroup> group,
                            job.survey.account().ec2.FindGroup(job.context, id));
    if (!group.has_value() || group->name == names.classic_group || group->name == names.v2_group) {
      return LookAgain("security group " + id);
    }
  }
  return absl::OkStatus();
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
  StringSet attached = observed.classic.has_value() ? observed.classic->groups : StringSet();
  if (observed.v2.has_value()) {
    HAWSER_RETURN_IF_ERROR(CheckTargetGroupsListed(job, *observed.v2));
    attached.insert(observed.v2->groups.begin(), observed.v2->groups.end());
  }
  HAWSER_RETURN_IF_ERROR(CheckGroupsListed(job, names, attached, *observed.groups));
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
