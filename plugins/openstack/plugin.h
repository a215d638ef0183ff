#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/server/plugin.h"

namespace hawser::openstack {

// Reads the config and the environment. It does not use the network. `user_agents` go before the
// plugin's own name in each request.
absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(
    const std::string& config_path, const std::vector<std::string>& user_agents);

}  // namespace hawser::openstack
