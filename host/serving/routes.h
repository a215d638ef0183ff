#pragma once

#include <array>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

#include "host/options/options.h"
#include "host/serving/access.h"
#include "host/serving/exposition.h"
#include "host/serving/health.h"
#include "host/serving/https_server.h"
#include "host/serving/sources.h"

namespace hawser::serving {

// Every path of the endpoint, behind `access`.
class Routes final : public Handler {
 public:
  Routes(const host::Options& options, Sources sources, Access& access);

  [[nodiscard]] bool IsQuick(const Request& request) const override;
  Response Handle(const Request& request) override;

 private:
  Response Get(const Request& request);
  Response Metrics(bool health_only);
  void AddPluginMetrics(const PluginMetrics& metrics, Exposition& all);

  const Sources sources_;
  Access& access_;
  const bool serves_log_level_;
  const Response configz_;
  std::array<Health, 3> health_;
  absl::Mutex mutex_;
  // What was last logged about each plugin's metrics.
  std::map<std::string, absl::Status> metrics_faults_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hawser::serving
