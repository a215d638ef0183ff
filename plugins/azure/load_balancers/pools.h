// The members of the backend pools.
#pragma once

#include <string>

#include "plugins/azure/instances/machine.h"
#include "plugins/azure/load_balancers/round.h"

namespace hawser::azure {

// The host's choice, less the Nodes that Azure's labels and the config leave out.
bool IsBackend(const Config& config, const pb::Node& node);
bool HasPreconfiguredPools(const Config& config, absl::string_view balancer_id);

// A member that cannot be changed holds up no other, and is a Job::side_failure.
void SyncPools(Round& round);
// Takes the load balancer's pools off every interface, instance and scale set.
absl::Status EmptyPools(Round& round, Job& job, JsonView balancer);

}  // namespace hawser::azure
