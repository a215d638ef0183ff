// Cloud Load Balancers for Services.
#pragma once

#include "absl/status/status.h"

#include "hawser/server/plugin.h"
#include "plugins/tencent/api/cluster.h"

namespace hawser::tencent::lb {

void Describe(pb::DescribeResponse& response);

void Ensure(const Cluster& cluster, const pb::EnsureLoadBalancersRequest& request,
            sdk::ServiceBatch& batch);

absl::Status Get(const Cluster& cluster, const sdk::CallContext& context,
                 const pb::Service& service, pb::GetLoadBalancerResponse& response);

absl::Status Delete(const Cluster& cluster, sdk::CallContext& context, const pb::Service& service);

}  // namespace hawser::tencent::lb
