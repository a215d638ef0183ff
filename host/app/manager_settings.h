#pragma once

#include <string>
#include <vector>

#include "host/controllers/manager/manager.h"
#include "host/options/options.h"

namespace hawser::host {

// The controllers' settings, from the command line. `plugins` are the attached ones, in order.
ManagerSettings ManagerSettingsFrom(const Options& options, const std::vector<Plugin*>& plugins);

}  // namespace hawser::host
