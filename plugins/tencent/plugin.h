#pragma once

#include <memory>

#include "absl/status/statusor.h"

#include "hawser/cloud/environment.h"
#include "hawser/server/plugin_main.h"

namespace hawser::tencent {

// Reads the config. It does not use the network.
absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(const sdk::PluginOptions& options,
                                                          cloud::Environment environment);

}  // namespace hawser::tencent
