#pragma once

#include "absl/status/statusor.h"

#include "host/options/options.h"

namespace hawser::serving {

// Returns a listening TCP socket that does not block and that no child process inherits. An
// unspecified address listens on both families.
absl::StatusOr<int> Listen(const host::ServingOptions& options);

}  // namespace hawser::serving
