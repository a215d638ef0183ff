// VPC routes to the Nodes' Pod ranges.
#pragma once

#include "absl/status/status.h"

#include "hawser/cloudprovider/v1/routes.pb.h"
#include "plugins/gcp/api/cluster.h"

namespace hawser::gcp::routes {

absl::Status List(const Cluster& cluster, const sdk::CallContext& context,
                  const pb::ListRoutesRequest& request, pb::ListRoutesResponse& response);

// The API has no batch call, so each route is an operation of its own, several at once.
absl::Status Change(const Cluster& cluster, const sdk::CallContext& context,
                    const pb::ChangeRoutesRequest& request, pb::ChangeRoutesResponse& response);

}  // namespace hawser::gcp::routes
