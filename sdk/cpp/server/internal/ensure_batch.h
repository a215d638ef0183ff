#pragma once

#include "absl/status/status.h"

#include "hawser/server/internal/claims.h"
#include "hawser/server/internal/transport.h"
#include "hawser/server/plugin.h"

namespace hawser::sdk::internal {

// Serves one EnsureLoadBalancers call, with exactly one response for each Service. Fails only for a
// malformed request.
absl::Status ServeEnsure(Plugin& plugin, Claims& claims, Rpc& rpc, CallContext& context,
                         const pb::EnsureLoadBalancersRequest& request);

}  // namespace hawser::sdk::internal
