// Where OpenStack's names meet Kubernetes'.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace hawser::openstack {

inline constexpr absl::string_view kScheme = "openstack://";

// The server in "openstack://REGION/UUID", where the scheme and the region may be left out. Empty
// for any other text.
std::string ServerOf(absl::string_view provider_id);

// With or without its dashes.
bool IsUuid(const std::string& text);

// An availability zone's name, made fit for a label.
std::string ZoneLabel(std::string zone);

// The canonical form of an address or a range. Other text stays as it is.
std::string Canonical(const std::string& text);

}  // namespace hawser::openstack
