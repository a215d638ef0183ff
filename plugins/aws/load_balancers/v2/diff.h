// Compares an NLB or ALB with its Service. Pure.
#pragma once

#include "absl/status/statusor.h"

#include "plugins/aws/load_balancers/plan/plan.h"
#include "plugins/aws/load_balancers/spec/spec.h"
#include "plugins/aws/load_balancers/v2/observed.h"

namespace hawser::aws::lb::v2 {

// An error means that nothing may be written.
absl::StatusOr<Plan> Diff(const Spec& spec, const Observed& observed);

// Whether the Service's managed security group should exist, given the load balancer that does.
bool WantsManagedGroup(const Spec& spec, const Observed& observed);

}  // namespace hawser::aws::lb::v2
