#include "plugins/aws/load_balancers/v2/apply.h"

#include <variant>

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "plugins/aws/load_balancers/api/errors.h"

namespace hawser::aws::lb::v2 {

absl::Status Writer::Apply(const Operation& operation) {
  return std::visit([this](const auto& each) { return Write(each); }, operation);
}

absl::Status Writer::Write(Create create) {
  create.groups = groups_.Resolve(create.groups);
  const auto balancer = api_.CreateBalancer(job_.context, name_, create);
  if (HasCode(balancer.status(), {"DuplicateLoadBalancerName"})) {
    return LookAgain("load balancer " + name_);
  }
  HAWSER_RETURN_IF_ERROR(balancer.status());
  arns_.balancer = balancer->arn;
  new_dns_name_ = balancer->dns_name;
  return absl::OkStatus();
}

absl::Status Writer::Write(const Delete& /*remove*/) {
  return Tolerating(api_.DeleteBalancer(job_.context, arns_.balancer), "LoadBalancerNotFound");
}

absl::Status Writer::Write(const SetSubnets& set) {
  return api_.SetSubnetMappings(job_.context, arns_.balancer, set.subnets);
}

absl::Status Writer::Write(const SetGroups& set) {
  return api_.SetSecurityGroups(job_.context, arns_.balancer, groups_.Resolve(set.groups));
}

absl::Status Writer::Write(const SetAttributes& set) {
  return api_.ModifyAttributes(job_.context, arns_.balancer, set.attributes);
}

absl::Status Writer::Write(const CreateListener& create) {
  const absl::Status status = api_.AddListener(job_.context, arns_.balancer, create.settings,
                                               Arn(create.target_group), create.tags);
  if (!HasCode(status, {"DuplicateListener"})) return status;
  return LookAgain(absl::StrCat("the listener on port ", create.settings.port));
}

absl::Status Writer::Write(const ModifyListener& modify) {
  return api_.ChangeListener(job_.context, modify.arn, modify.settings, Arn(modify.target_group));
}

absl::Status Writer::Write(const DeleteListener& remove) {
  return Tolerating(api_.RemoveListener(job_.context, remove.arn), "ListenerNotFound");
}

absl::Status Writer::Write(const CreateTargetGroup& create) {
  const auto arn = api_.AddTargetGroup(job_.context, job_.survey.account().settings.vpc_id, create);
  if (HasCode(arn.status(), {"DuplicateTargetGroupName"})) {
    return LookAgain("target group " + create.target_group);
  }
  HAWSER_ASSIGN_OR_RETURN(arns_.target_groups[create.target_group], arn);
  return absl::OkStatus();
}

absl::Status Writer::Write(const SetHealthCheck& set) {
  return api_.ModifyHealthCheck(job_.context, Arn(set.target_group), set.key, set.health);
}

absl::Status Writer::Write(const SetTargetGroupAttributes& set) {
  return api_.ModifyTargetGroupAttributes(job_.context, Arn(set.target_group), set.attributes);
}

absl::Status Writer::Write(const DeleteTargetGroup& remove) {
  const absl::Status status = api_.RemoveTargetGroup(job_.context, Arn(remove.target_group));
  if (HasCode(status, {"ResourceInUse"})) return StillInUse("target group " + remove.target_group);
  return Tolerating(status, "TargetGroupNotFound");
}

absl::Status Writer::Write(const Register& add) {
  const absl::Status status =
      api_.RegisterTargets(job_.context, Arn(add.target_group), add.targets);
  if (!HasCode(status, {"InvalidTarget"})) return status;
  // An instance has stopped since it was read. The next attempt leaves it out.
  job_.survey.memory().ForgetMachines();
  return absl::UnavailableError(status.message());
}

absl::Status Writer::Write(const Deregister& remove) {
  return api_.DeregisterTargets(job_.context, Arn(remove.target_group), remove.targets);
}

absl::Status Writer::Write(const AddTags& add) { return api_.Tag(job_.context, add.arn, add.tags); }

absl::Status Writer::Write(const RemoveTags& remove) {
  return api_.Untag(job_.context, remove.arn, remove.keys);
}

}  // namespace hawser::aws::lb::v2
