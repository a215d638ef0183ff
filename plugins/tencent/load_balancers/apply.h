#pragma once

#include <optional>

#include "absl/status/status.h"

#include "plugins/tencent/load_balancers/diff.h"

namespace hawser::tencent::lb {

// Makes the writes one at a time, and waits for the task of each. `balancer` is set if the plan
// creates one.
absl::Status Apply(const Cluster& cluster, sdk::CallContext& context, const pb::Service& service,
                   const Plan& plan, const Observed& observed, std::optional<Balancer>& balancer);

// Pending while the cloud is still creating it, with a Warning once that has taken too long.
absl::Status CheckCreated(sdk::CallContext& context, const Balancer& balancer);

}  // namespace hawser::tencent::lb
