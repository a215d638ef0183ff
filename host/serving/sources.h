// What the endpoint shows of the running host. Every callback is run on the server's threads.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "nlohmann/json.hpp"

namespace hawser::serving {

struct Check {
  std::string name;
  // Must answer at once, from state that it already has. An error is logged, and never served.
  std::function<absl::Status()> run;
};

struct PluginMetrics {
  std::string plugin;
  std::string text;  // As the plugin sent it.
};

struct Sources {
  std::vector<Check> liveness;
  std::vector<Check> readiness;
  // These may wait, for a few seconds at most.
  std::function<absl::StatusOr<nlohmann::json>()> status;
  std::function<std::vector<PluginMetrics>()> plugin_metrics;
};

}  // namespace hawser::serving
