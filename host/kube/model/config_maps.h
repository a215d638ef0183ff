#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"

#include "hawser/base/task.h"
#include "host/kube/model/string_map.h"

namespace hawser::kube {

// The data of single ConfigMaps. Errors are as in api.h. For the executor's thread only.
class ConfigMaps {
 public:
  virtual ~ConfigMaps() = default;
  // Nullopt only if the server says that there is none.
  virtual Task<absl::StatusOr<std::optional<StringMap>>> Get(std::string ns, std::string name) = 0;
  // AlreadyExists if another was first.
  virtual Task<absl::Status> Create(std::string ns, std::string name, StringMap data) = 0;
};

}  // namespace hawser::kube
