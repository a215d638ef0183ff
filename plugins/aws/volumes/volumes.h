#pragma once

#include "absl/status/status.h"

#include "hawser/server/plugin.h"
#include "plugins/aws/api/cluster.h"

namespace hawser::aws {

// Whether it is an EBS volume, in-tree or of the CSI driver.
bool IsEbsVolume(const pb::Volume& volume);

// The zone that EC2 gives, whatever the volume's id says. A volume that EC2 lacks is an error.
absl::Status LocateVolume(const Cluster& cluster, const sdk::CallContext& context,
                          const pb::Volume& volume, pb::GetVolumeLabelsResponse& response);

}  // namespace hawser::aws
