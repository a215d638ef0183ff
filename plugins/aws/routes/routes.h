// The plugin's route calls: observe (tables.h), diff and apply. Each reads the tables once.
#pragma once

#include "absl/status/status.h"

#include "hawser/server/plugin.h"
#include "plugins/aws/api/cluster.h"

namespace hawser::aws::routes {

absl::Status List(const Cluster& cluster, const sdk::CallContext& context,
                  const pb::ListRoutesRequest& request, pb::ListRoutesResponse& response);

// Each route gets a result of its own.
absl::Status Change(const Cluster& cluster, const sdk::CallContext& context,
                    const pb::ChangeRoutesRequest& request, pb::ChangeRoutesResponse& response);

}  // namespace hawser::aws::routes
