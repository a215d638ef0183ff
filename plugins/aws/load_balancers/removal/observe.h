#pragma once

#include "absl/status/statusor.h"

#include "plugins/aws/load_balancers/network/survey.h"
#include "plugins/aws/load_balancers/removal/diff.h"
#include "plugins/aws/load_balancers/spec/spec.h"

namespace hawser::aws::lb::removal {

// Finds all that is left of a Service, whatever kind it asks for now. It is pending while a
// listing lacks what the load balancer refers to.
absl::StatusOr<Observed> Observe(const Job& job, const CommonSpec& spec);

}  // namespace hawser::aws::lb::removal
