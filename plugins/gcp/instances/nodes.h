#pragma once

#include "hawser/cloudprovider/v1/instances.pb.h"
#include "plugins/gcp/api/cluster.h"

namespace hawser::gcp {

// Gives each Node an answer or a failure of its own. Nothing is remembered: a managed instance
// group brings an instance back under its old name.
void DescribeNodes(const Cluster& cluster, const sdk::CallContext& context,
                   const pb::GetInstancesRequest& request, pb::GetInstancesResponse& response);

}  // namespace hawser::gcp
