#pragma once

#include "absl/status/status.h"

#include "hawser/cloudprovider/v1/volumes.pb.h"
#include "plugins/openstack/api/client.h"

namespace hawser::openstack {

// Any volume that is not Cinder's is implemented elsewhere.
absl::Status LocateVolume(Client& client, const sdk::CallContext& context, const pb::Volume& volume,
                          pb::GetVolumeLabelsResponse& response);

}  // namespace hawser::openstack
