#pragma once

#include "absl/status/status.h"

#include "plugins/tencent/api/cluster.h"

namespace hawser::tencent {

// Answers for the Nodes from their CVM instances.
absl::Status GetInstances(const Cluster& cluster, const sdk::CallContext& context,
                          const pb::GetInstancesRequest& request,
                          pb::GetInstancesResponse& response);

}  // namespace hawser::tencent
