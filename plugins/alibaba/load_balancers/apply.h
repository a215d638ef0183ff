#pragma once

#include "absl/status/status.h"

#include "plugins/alibaba/load_balancers/plan.h"

namespace hawser::alibaba::lb {

struct Outcome {
  absl::Status status;
  StringMap ids;
  // The listeners are in place, and every addition of backends was made.
  bool registered = false;
};

// Runs the plan, or in a dry run lists it. It waits for each of the cloud's jobs.
Outcome Apply(const Cluster& cluster, sdk::CallContext& context, const Identity& identity,
              const Plan& plan);

}  // namespace hawser::alibaba::lb
