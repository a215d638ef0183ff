#pragma once

#include <string>

#include "absl/status/status.h"

#include "hawser/cloud/shared_cache.h"
#include "hawser/cloudprovider/v1/instances.pb.h"
#include "plugins/openstack/api/client.h"

namespace hawser::openstack {

// Answers for Nodes from Nova and Neutron. Thread-safe.
class Instances {
 public:
  absl::Status Get(Client& client, const sdk::CallContext& context,
                   const pb::GetInstancesRequest& request, pb::GetInstancesResponse& response);

 private:
  absl::StatusOr<std::string> InstanceType(Client& client, const sdk::CallContext& context,
                                           JsonView flavor);

  cloud::SharedCache<std::string> flavor_names_{absl::Hours(1)};
};

}  // namespace hawser::openstack
