// Routes to the Nodes' Pods. Each goes into every one of the cluster's route tables.
#pragma once

#include "absl/status/status.h"

#include "hawser/server/plugin.h"
#include "plugins/alibaba/api/cluster.h"

namespace hawser::alibaba {

// A route's name is its next hop. One that a Node needs is listed only once every table has it.
absl::Status ListRoutes(const Cluster& cluster, const sdk::CallContext& context,
                        const pb::ListRoutesRequest& request, pb::ListRoutesResponse& response);

// One write at a time. Each result is what the tables hold afterwards.
absl::Status ChangeRoutes(const Cluster& cluster, const sdk::CallContext& context,
                          const pb::ChangeRoutesRequest& request,
                          pb::ChangeRoutesResponse& response);

}  // namespace hawser::alibaba
