#pragma once

#include <memory>

#include "absl/status/statusor.h"

#include "hawser/cloud/environment.h"
#include "hawser/server/plugin.h"
#include "hawser/server/plugin_main.h"

namespace hawser::aws {

// Reads the config and the environment. It does not use the network.
absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(const sdk::PluginOptions& options,
                                                          cloud::Environment environment);

}  // namespace hawser::aws
