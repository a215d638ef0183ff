#pragma once

#include <string>

#include "absl/status/status.h"

#include "plugins/aws/load_balancers/network/survey.h"
#include "plugins/aws/load_balancers/plan/plan.h"
#include "plugins/aws/load_balancers/v2/apply.h"

namespace hawser::aws::lb {

struct Applied {
  absl::Status status;
  // Of the load balancer, if the plan created it.
  std::string new_dns_name;
};

// Makes the plan's changes and records each; in a dry run, only records them.
Applied ApplyPlan(const Job& job, const std::string& balancer, const Plan& plan,
                  v2::Arns arns = {});

}  // namespace hawser::aws::lb
