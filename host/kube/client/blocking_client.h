#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "nlohmann/json.hpp"

#include "host/kube/client/request.h"
#include "host/kube/config/config.h"

namespace hawser::kube {

// JSON requests for threads that may wait, on connections of its own. Thread-safe.
class BlockingClient {
 public:
  // `name` ends the User-Agent. Nothing is sent yet.
  static absl::StatusOr<std::unique_ptr<BlockingClient>> Create(const Config& config,
                                                                absl::string_view name);
  virtual ~BlockingClient() = default;

  // Returns the object that a 2xx reply holds, within `request.timeout`. Errors are as in
  // host/kube/model/api.h, and a refusal by RBAC is logged once.
  virtual absl::StatusOr<nlohmann::json> Do(Request request) = 0;

  // Makes calls that are waiting, and all later ones, fail with Cancelled.
  virtual void Shutdown() = 0;
};

}  // namespace hawser::kube
