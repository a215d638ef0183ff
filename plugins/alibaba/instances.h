#pragma once

#include "hawser/server/plugin.h"
#include "plugins/alibaba/api/cluster.h"

namespace hawser::alibaba {

// Answers for every Node. To initialise one, it also turns off the source and destination check of
// the instance's primary interface, which would drop its Pods' traffic.
void GetInstances(const Cluster& cluster, const sdk::CallContext& context,
                  const pb::GetInstancesRequest& request, pb::GetInstancesResponse& response);

}  // namespace hawser::alibaba
