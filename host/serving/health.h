#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

#include "host/serving/messages.h"
#include "host/serving/sources.h"

namespace hawser::serving {

// One of /healthz, /livez and /readyz, with a path below it for each check. Thread-safe.
class Health {
 public:
  // `type` is the path without its slash. A check named "ping" that always passes goes first.
  Health(std::string type, std::vector<Check> checks);

  [[nodiscard]] bool Serves(const std::string& path) const;
  // REQUIRES: Serves(request.path).
  Response Serve(const Request& request);

 private:
  bool Passes(const Check& check);

  const std::string type_;
  std::vector<Check> checks_;
  absl::Mutex mutex_;
  std::map<std::string, absl::Status> last_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hawser::serving
