#pragma once

#include "absl/status/status.h"

#include "plugins/azure/instances/finder.h"

namespace hawser::azure {

// Answers for each Node. A failure is that Node's own.
void GetInstances(Listings& listings, const sdk::CallContext& context,
                  const pb::GetInstancesRequest& request, pb::GetInstancesResponse& response);

}  // namespace hawser::azure
