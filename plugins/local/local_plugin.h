#pragma once

#include <memory>

#include "absl/status/statusor.h"

#include "hawser/server/plugin.h"
#include "hawser/server/plugin_main.h"

namespace hawser::local {

// Reads the inventory. Nothing is written or bound before Start().
absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreateLocalPlugin(const sdk::PluginOptions& options);

}  // namespace hawser::local
