// Where a Service goes. Nothing here writes.
#pragma once

#include <string>

#include "plugins/azure/load_balancers/round.h"

namespace hawser::azure {

// Chooses the load balancer, public IPs and subnet, and refuses what cannot work.
absl::Status Prepare(Round& round, Job& job);

// The load balancers that the config and the Service name, both public and internal.
NameSet LikelyBalancerIds(const Round& round, const Job& job);

absl::Status CheckNotManagedByAks(JsonView balancer);

// The scale set or availability set of each Node that has one, by the Node's name.
absl::StatusOr<NameMap<std::string>> VmSetIds(Round& round);
// The VM set that a Basic load balancer serves. Empty if it serves all.
std::string VmSetOf(const Round& round, const std::string& balancer_id);

}  // namespace hawser::azure
