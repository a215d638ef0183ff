#pragma once

#include "absl/status/status.h"

#include "hawser/cloudprovider/v1/volumes.pb.h"
#include "plugins/azure/arm/client.h"

namespace hawser::azure {

// The region of a managed disk, and its zone if it has one.
absl::Status LocateVolume(Arm& arm, const sdk::CallContext& context, const pb::Volume& volume,
                          pb::GetVolumeLabelsResponse& response);

}  // namespace hawser::azure
