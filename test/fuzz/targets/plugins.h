#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

#include "hawser/server/plugin.h"

namespace hawser::fuzz {

// Makes the plugin for a cloud, such as "aws". Its config is the part of that name, so an Offline
// must be alive.
absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(const std::string& cloud);

}  // namespace hawser::fuzz
