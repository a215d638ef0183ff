#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "absl/status/statusor.h"

#include "hawser/cloud/shared_cache.h"
#include "hawser/server/plugin.h"
#include "plugins/aws/api/cluster.h"
#include "plugins/aws/instances/topology.h"

namespace hawser::aws {

// The plugin's GetInstances. There is one for the life of the process. Thread-safe.
class NodeInstances {
 public:
  // By the zone's name.
  using ZoneIds = std::map<std::string, std::string>;

  // Each Node gets a result of its own.
  void Get(const Cluster& cluster, const sdk::CallContext& context,
           const pb::GetInstancesRequest& request, pb::GetInstancesResponse& response);

 private:
  // Reads them again if one of `zones` is new.
  absl::StatusOr<std::shared_ptr<const ZoneIds>> GetZoneIds(const Cluster& cluster,
                                                            const sdk::CallContext& context,
                                                            const std::set<std::string>& zones);

  cloud::SharedValue<ZoneIds> zone_ids_;
  Topology topology_;
};

}  // namespace hawser::aws
