#pragma once

#include "absl/status/statusor.h"

#include "plugins/aws/load_balancers/network/survey.h"
#include "plugins/aws/load_balancers/spec/spec.h"
#include "plugins/aws/load_balancers/v2/observed.h"

namespace hawser::aws::lb::v2 {

// Reads what Diff() needs. A load balancer of another kind under the Service's name is an error,
// and so is one that AWS has failed to set up.
absl::StatusOr<Observed> Observe(const Job& job, const Spec& spec);

}  // namespace hawser::aws::lb::v2
