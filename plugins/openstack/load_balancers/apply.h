// Makes a plan's writes, as far as Octavia takes them.
#pragma once

#include <string>

#include "absl/status/status.h"

#include "plugins/openstack/load_balancers/plan.h"

namespace hawser::openstack::lb {

// Fills in `plan.address` if a step yields it. `balancer_id` is empty if there is none yet.
absl::Status Apply(Client& client, sdk::CallContext& context, const std::string& balancer_id,
                   Plan& plan);

}  // namespace hawser::openstack::lb
