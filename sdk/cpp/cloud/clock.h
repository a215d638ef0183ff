#pragma once

#include <functional>

#include "absl/time/time.h"

namespace hawser::cloud {

// Tells the time, on any thread. Tests hand in their own.
using Clock = std::function<absl::Time()>;

}  // namespace hawser::cloud
