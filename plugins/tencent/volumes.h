#pragma once

#include <string>

#include "absl/status/status.h"

#include "hawser/server/plugin.h"
#include "plugins/tencent/api/cluster.h"

namespace hawser::tencent {

// Answers with the zone and the region of a CBS disk.
absl::Status LocateDisk(const Cluster& cluster, const sdk::CallContext& context,
                        const std::string& id, pb::GetVolumeLabelsResponse& response);

}  // namespace hawser::tencent
