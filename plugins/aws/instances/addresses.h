// A Node's addresses. The order matters: the first InternalIP becomes the Node's own.
#pragma once

#include <vector>

#include "absl/status/statusor.h"

#include "hawser/server/plugin.h"
#include "plugins/aws/api/instances.h"
#include "plugins/aws/config/config.h"

namespace hawser::aws {

using NodeAddresses = std::vector<pb::NodeAddress>;

// A block for each family. An address that cannot be parsed is an error.
absl::StatusOr<NodeAddresses> InstanceAddresses(const Instance& instance,
                                                const std::vector<IpFamily>& families);
absl::StatusOr<NodeAddresses> FargateAddresses(const NetworkInterface& eni,
                                               const std::vector<IpFamily>& families);

}  // namespace hawser::aws
