// From what is asked and what is there to a plan. Pure.
#pragma once

#include "absl/status/statusor.h"

#include "plugins/openstack/load_balancers/plan.h"

namespace hawser::openstack::lb {

// The load balancer, if there is one, is ACTIVE. An error means that nothing may be written.
absl::StatusOr<Plan> PlanEnsure(const BalancerConfig& config, const Spec& spec, State state);

// The load balancer, if there is one, is ACTIVE or in ERROR.
absl::StatusOr<Plan> PlanDelete(const BalancerConfig& config, const Spec& spec, const State& state);

}  // namespace hawser::openstack::lb
