// Routes in the container service's cluster route table, whose next hops are addresses.
#pragma once

#include "absl/status/status.h"

#include "hawser/cloudprovider/v1/routes.pb.h"
#include "plugins/tencent/api/cluster.h"

namespace hawser::tencent {

absl::Status ListRoutes(const Cluster& cluster, const sdk::CallContext& context,
                        const pb::ListRoutesRequest& request, pb::ListRoutesResponse& response);

absl::Status ChangeRoutes(const Cluster& cluster, const sdk::CallContext& context,
                          const pb::ChangeRoutesRequest& request,
                          pb::ChangeRoutesResponse& response);

}  // namespace hawser::tencent
