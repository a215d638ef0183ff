// A Service's frontends, rules and probes on the shared load balancers.
#pragma once

#include "plugins/azure/load_balancers/round.h"

namespace hawser::azure {

// Edits the Service's own load balancer, and notes the frontends in `job.places`. It removes rules
// and probes that are no longer wanted, but no frontend.
absl::Status AddService(Round& round, Job& job, Json& balancer);
void AddToBalancers(Round& round);

// Fills in Job::doomed_frontends with what RemoveFromBalancers() would remove.
void NoteDoomedFrontends(Round& round);
// Removes the rest of what is no longer wanted, and a load balancer that has nothing else left.
void RemoveFromBalancers(Round& round);

}  // namespace hawser::azure
