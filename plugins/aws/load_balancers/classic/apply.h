#pragma once

#include <string>
#include <utility>

#include "absl/status/status.h"

#include "plugins/aws/load_balancers/api/classic_types.h"
#include "plugins/aws/load_balancers/network/survey.h"
#include "plugins/aws/load_balancers/security_groups/apply.h"

namespace hawser::aws::lb::classic {

// Carries out one plan's changes to a Classic ELB.
class Writer {
 public:
  Writer(const Job& job, const groups::Writer& groups, std::string name)
      : job_(job), api_(job.survey.account().classic), groups_(groups), name_(std::move(name)) {}

  absl::Status Apply(Operation operation);

  // Empty unless the plan created the load balancer.
  [[nodiscard]] const std::string& new_dns_name() const { return new_dns_name_; }

 private:
  [[nodiscard]] absl::Status Interpret(const Operation& operation,
                                       const absl::Status& status) const;

  const Job& job_;
  const Api& api_;
  const groups::Writer& groups_;
  const std::string name_;
  std::string new_dns_name_;
};

}  // namespace hawser::aws::lb::classic
