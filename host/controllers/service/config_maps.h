#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "host/kube/model/config_maps.h"
#include "host/providers/plugin.h"

namespace hawser::host {

// The ConfigMaps that plugins declare. Each is read when a call needs it, at most every few
// seconds, so the verbs get and create are enough. For the executor's thread only.
class ConfigMapInputs {
 public:
  ConfigMapInputs(Executor& executor, kube::ConfigMaps& source)
      : executor_(executor), source_(source) {}

  // One that does not exist is created if it has initial data, and otherwise left out. A dry run
  // creates nothing, and gets what would be created.
  Task<absl::StatusOr<std::vector<pb::ConfigMap>>> For(const Plugin& plugin, bool dry_run);

 private:
  struct Known {
    kube::StringMap data;
    absl::Time read_at;
  };

  Task<absl::StatusOr<std::optional<kube::StringMap>>> Read(const pb::ConfigMapInput& input,
                                                            bool dry_run);

  Executor& executor_;
  kube::ConfigMaps& source_;
  std::map<std::string, Known> known_;
};

}  // namespace hawser::host
