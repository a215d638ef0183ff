#pragma once

#include <string>
#include <vector>

#include "host/controllers/manager/manager.h"
#include "host/options/options.h"

namespace hawser::host {

// The controllers' settings, from the command line. `plugins` are the attached ones, in order.
ManagerSettings ManagerSettingsFrom(const Options& options, const std::vector<Plugin*>& plugins);

// Fails if the plugin serves routes that the flags give no range for. The host does not start then.
absl::Status CheckClusterCidr(const ControllerOptions& flags, const Plugin& plugin);

}  // namespace hawser::host
