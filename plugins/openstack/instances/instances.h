#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"

#include "hawser/cloud/shared_cache.h"
#include "hawser/cloudprovider/v1/instances.pb.h"
#include "plugins/openstack/api/client.h"
#include "plugins/openstack/instances/server_index.h"

namespace hawser::openstack {

// Answers for Nodes from Nova and Neutron. Thread-safe.
class Instances {
 public:
  absl::Status Get(Client& client, const sdk::CallContext& context,
                   const pb::GetInstancesRequest& request, pb::GetInstancesResponse& response);

 private:
  // Null if the Nodes are few enough to look up one by one.
  absl::StatusOr<std::shared_ptr<const ServerIndex>> ListServers(
      Client& client, const sdk::CallContext& context, const pb::GetInstancesRequest& request);
  absl::StatusOr<std::string> InstanceType(Client& client, const sdk::CallContext& context,
                                           JsonView flavor);

  // Kept for less time than a server needs to boot, so that a name cannot lead to its predecessor.
  cloud::SharedValue<ServerIndex> recent_servers_{absl::Seconds(10)};
  cloud::SharedCache<std::string> flavor_names_{absl::Hours(1)};
};

}  // namespace hawser::openstack
