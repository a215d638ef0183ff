#pragma once

#include "absl/status/statusor.h"

#include "plugins/aws/load_balancers/classic/diff.h"
#include "plugins/aws/load_balancers/network/survey.h"
#include "plugins/aws/load_balancers/spec/spec.h"

namespace hawser::aws::lb::classic {

// Reads what Diff() needs. A load balancer of another kind under the Service's name is an error.
absl::StatusOr<Observed> Observe(const Job& job, const Spec& spec);

}  // namespace hawser::aws::lb::classic
