// Where OpenStack's names meet Kubernetes'.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

#include "hawser/cloudprovider/v1/instances.pb.h"
#include "hawser/server/result.h"

namespace hawser::openstack {

inline constexpr absl::string_view kScheme = "openstack://";

// The server in "openstack://REGION/UUID", where the scheme and the region may be left out. Empty
// for any other text.
std::string ServerOf(absl::string_view provider_id);

// With or without its dashes.
bool IsUuid(const std::string& text);

// An availability zone's name, made fit for a label.
std::string ZoneLabel(std::string zone);

// The Node's first address of this type and family, in its canonical form. Empty if it has none.
std::string FirstAddress(const pb::Node& node, pb::NodeAddressType type, bool ipv4);

// The canonical form of an address or a range. Other text stays as it is.
std::string Canonical(const std::string& text);

}  // namespace hawser::openstack
