// What plugins read from a Node.
#pragma once

#include <string>

#include "hawser/cloudprovider/v1/instances.pb.h"
#include "hawser/server/result.h"

namespace hawser::cloud {

// The Node's first address of this type and family, in its canonical form. Empty if it has none.
std::string FirstAddress(const pb::Node& node, pb::NodeAddressType type, bool ipv4);

// Whether its kubelet still reports, Ready or not. The host deletes no such Node on "not found". So
// only of such a Node may a plugin say that without looking, to leave it to another plugin.
bool KubeletReports(const pb::Node& node);

}  // namespace hawser::cloud
