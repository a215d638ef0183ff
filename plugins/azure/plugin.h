#pragma once

#include <memory>

#include "absl/status/statusor.h"

#include "hawser/server/plugin_main.h"

namespace hawser::azure {

// Reads the config and the environment. It does not touch the network.
absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(const sdk::PluginOptions& options);

}  // namespace hawser::azure
