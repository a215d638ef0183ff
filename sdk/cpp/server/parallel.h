#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace hawser::sdk {

// The most threads that the process lends to ParallelFor. They start on demand and end when idle.
inline constexpr size_t kMaxWorkerThreads = 256;

// Calls `work` for each index below `count`, at most `concurrency` at once, and returns when all
// have ended. The caller works too, so calls may nest. The first exception is thrown again here.
void ParallelFor(size_t count, size_t concurrency, absl::FunctionRef<void(size_t)> work);

}  // namespace hawser::sdk
