#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

#include "hawser/cloud/environment.h"
#include "hawser/server/plugin.h"
#include "plugins/alibaba/api/config.h"

namespace hawser::alibaba {

// Reads the config and the environment. It does not use the network.
absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(const std::string& config_path,
                                                          const Flags& flags,
                                                          cloud::Environment environment);

}  // namespace hawser::alibaba
