#pragma once

#include <string>
#include <utility>

#include "absl/status/status.h"

#include "plugins/aws/load_balancers/api/v2_types.h"
#include "plugins/aws/load_balancers/network/survey.h"
#include "plugins/aws/load_balancers/security_groups/apply.h"

namespace hawser::aws::lb::v2 {

// The ARNs of what a plan was made for.
struct Arns {
  std::string balancer;
  // By name.
  StringMap target_groups;
};

// Carries out one plan's changes to an NLB or ALB.
class Writer {
 public:
  Writer(const Job& job, const groups::Writer& groups, std::string name, Arns arns)
      : job_(job),
        api_(job.survey.account().v2),
        groups_(groups),
        name_(std::move(name)),
        arns_(std::move(arns)) {}

  absl::Status Apply(const Operation& operation);

  // Empty unless the plan created the load balancer.
  [[nodiscard]] const std::string& new_dns_name() const { return new_dns_name_; }

 private:
  absl::Status Write(Create create);
  absl::Status Write(const Delete& remove);
  absl::Status Write(const SetSubnets& set);
  absl::Status Write(const SetGroups& set);
  absl::Status Write(const SetAttributes& set);
  absl::Status Write(const CreateListener& create);
  absl::Status Write(const ModifyListener& modify);
  absl::Status Write(const DeleteListener& remove);
  absl::Status Write(const CreateTargetGroup& create);
  absl::Status Write(const SetHealthCheck& set);
  absl::Status Write(const SetTargetGroupAttributes& set);
  absl::Status Write(const DeleteTargetGroup& remove);
  absl::Status Write(const Register& add);
  absl::Status Write(const Deregister& remove);
  absl::Status Write(const AddTags& add);
  absl::Status Write(const RemoveTags& remove);

  // REQUIRES: the group was observed, or an earlier step created it.
  [[nodiscard]] const std::string& Arn(const std::string& target_group) const {
    return arns_.target_groups.at(target_group);
  }

  const Job& job_;
  const Api& api_;
  const groups::Writer& groups_;
  const std::string name_;
  Arns arns_;
  std::string new_dns_name_;
};

}  // namespace hawser::aws::lb::v2
