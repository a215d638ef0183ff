#pragma once

#include "absl/status/status.h"

#include "hawser/base/ip.h"
#include "hawser/server/plugin.h"
#include "plugins/local/proxy/proxy.h"
#include "plugins/local/state_store.h"

namespace hawser::local {

// The whole batch is one edit of the state. The store must keep `proxy` in step.
absl::Status EnsureBalancers(StateStore& store, Proxy& proxy, const Cidr& pool,
                             sdk::CallContext& context,
                             const pb::EnsureLoadBalancersRequest& request,
                             sdk::ServiceBatch& batch);

absl::Status GetBalancer(StateStore& store, const pb::Service& service,
                         pb::GetLoadBalancerResponse& response);

absl::Status DeleteBalancer(StateStore& store, sdk::CallContext& context,
                            const pb::Service& service);

}  // namespace hawser::local
