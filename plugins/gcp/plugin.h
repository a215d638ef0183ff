#pragma once

#include <memory>

#include "absl/status/statusor.h"

#include "hawser/cloud/environment.h"
#include "hawser/server/plugin.h"
#include "hawser/server/plugin_main.h"
#include "plugins/gcp/config/flags.h"

namespace hawser::gcp {

// Reads the config and the credentials' file. It does not use the network.
absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(const sdk::PluginOptions& options,
                                                          Flags flags,
                                                          cloud::Environment environment);

}  // namespace hawser::gcp
