#pragma once

#include <string>

#include "absl/status/status.h"

#include "hawser/server/plugin.h"
#include "plugins/alibaba/api/cluster.h"

namespace hawser::alibaba {

// Answers with the zone and the region of an ECS disk.
absl::Status LocateDisk(const Cluster& cluster, const sdk::CallContext& context,
                        const std::string& id, pb::GetVolumeLabelsResponse& response);

}  // namespace hawser::alibaba
