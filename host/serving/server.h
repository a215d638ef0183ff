// The host's HTTPS endpoint: probes, metrics, status and settings. docs/serving.md describes it.
#pragma once

#include <memory>

#include "absl/status/statusor.h"

#include "host/options/options.h"
#include "host/serving/sources.h"

namespace hawser::serving {

// Serves on threads of its own until it is destroyed. The destructor waits for any of `Sources`
// that is running, and none runs afterwards.
class Server {
 public:
  // Null if --secure-port is 0. It fails for a port or file that cannot be used, and never waits
  // for the API server.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const host::Options& options,
                                                       Sources sources);
  virtual ~Server() = default;
};

}  // namespace hawser::serving
