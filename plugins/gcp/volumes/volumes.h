// Persistent disks.
#pragma once

#include "absl/status/status.h"

#include "hawser/cloudprovider/v1/volumes.pb.h"
#include "plugins/gcp/api/cluster.h"

namespace hawser::gcp {

bool IsPersistentDisk(const pb::Volume& volume);

// Fails for a disk that is nowhere, and for a name that two zones have.
absl::Status LocateDisk(const Cluster& cluster, const sdk::CallContext& context,
                        const pb::Volume& volume, pb::GetVolumeLabelsResponse& response);

}  // namespace hawser::gcp
