#include "plugins/aws/load_balancers/v2/ownership.h"

#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"

#include "hawser/base/status.h"
#include "plugins/aws/load_balancers/plan/plan.h"
#include "plugins/aws/load_balancers/spec/spec.h"

namespace hawser::aws::lb::v2 {
namespace {

bool IsNamedForAPresentPort(const Job& job, const Names& names, const TargetGroup& group) {
  return absl::c_any_of(job.service.ports(), [&](const pb::ServicePort& port) {
    return names.TargetGroup(port.port(), group.key) == group.name;
  });
}

// Older releases of cloud-provider-aws named every group "k8s-tg-" and a hash.
bool HasLikelyName(const Names& names, const TargetGroup& group) {
  return absl::StartsWith(group.name, names.target_group_prefix) ||
         absl::StartsWith(group.name, "k8s-tg-");
}

// For a policy without DescribeTags. A name that an older release hashed from other values can be
// told only while the group is attached.
bool LooksOurs(const Names& names, const TargetGroup& group) {
  if (group.balancers.empty()) return names.IsTargetGroupOfAnyPort(group.name, group.key);
  return HasLikelyName(names, group);
}

}  // namespace

bool MayBelongTo(const Names& names, const TargetGroup& group) {
  return group.balancers.contains(names.balancer) ||
         (group.balancers.empty() && HasLikelyName(names, group));
}

absl::StatusOr<StringSet> OwnTargetGroups(const Job& job, const Names& names,
                                          const std::vector<TargetGroup>& groups) {
  const Account& account = job.survey.account();
  StringSet own;
  std::vector<const TargetGroup*> unproven;
  StringSet arns;
  for (const TargetGroup& group : groups) {
    if (!Minus(group.balancers, {names.balancer}).empty()) continue;
    if (group.vpc_id != account.settings.vpc_id) continue;
    if (IsNamedForAPresentPort(job, names, group)) {
      own.insert(group.name);
    } else {
      unproven.push_back(&group);
      arns.insert(group.arn);
    }
  }
  auto tags = account.v2.Tags(job.context, arns);
  if (!absl::IsPermissionDenied(tags.status())) HAWSER_RETURN_IF_ERROR(tags.status());
  for (const TargetGroup* group : unproven) {
    const bool ours = tags.ok() ? account.ec2.IsOwned((*tags)[group->arn]) &&
                                      ValueOf((*tags)[group->arn], kServiceNameTag) == names.service
                                : LooksOurs(names, *group);
    if (ours) own.insert(group->name);
  }
  return own;
}

}  // namespace hawser::aws::lb::v2
