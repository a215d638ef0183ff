// Pod routes: an extra route on the router, and the Pod range as an allowed address pair on the
// next hop's port, without which Neutron drops the Pods' packets.
#pragma once

#include "absl/status/status.h"

#include "hawser/cloudprovider/v1/routes.pb.h"
#include "plugins/openstack/api/client.h"

namespace hawser::openstack::routes {

// A route to a Node's own range that lacks its pair is left out, so that the host creates it.
absl::Status List(Client& client, const sdk::CallContext& context,
                  const pb::ListRoutesRequest& request, pb::ListRoutesResponse& response);

absl::Status Change(Client& client, const sdk::CallContext& context,
                    const pb::ChangeRoutesRequest& request, pb::ChangeRoutesResponse& response);

}  // namespace hawser::openstack::routes
