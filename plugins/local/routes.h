#pragma once

#include "absl/status/status.h"

#include "hawser/server/plugin.h"
#include "plugins/local/inventory.h"
#include "plugins/local/state_store.h"

namespace hawser::local {

absl::Status ListRouteTable(StateStore& store, const Inventory& inventory,
                            const pb::ListRoutesRequest& request, pb::ListRoutesResponse& response);

// The whole request is one edit of the state.
absl::Status ChangeRouteTable(StateStore& store, const Inventory& inventory,
                              const sdk::CallContext& context,
                              const pb::ChangeRoutesRequest& request,
                              pb::ChangeRoutesResponse& response);

}  // namespace hawser::local
