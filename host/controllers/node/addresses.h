#pragma once

#include <vector>

#include "absl/status/statusor.h"

#include "host/kube/model/objects.h"

namespace hawser::host {

// The addresses that a Node should have, given the cloud's. Its own Hostname stays unless the cloud
// has one, and its provided-node-ip annotation picks among addresses of one type. If the cloud
// lists none, the Node keeps what it has. Fails if the annotation is malformed, or names an IP that
// the cloud does not list.
absl::StatusOr<std::vector<kube::NodeAddress>> WantedAddresses(
    const kube::Node& node, std::vector<kube::NodeAddress> from_cloud);

}  // namespace hawser::host
