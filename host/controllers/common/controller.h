// What every controller is handed, and what it shows of itself.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hawser/base/executor.h"
#include "host/controllers/common/problems.h"
#include "host/kube/model/api.h"
#include "host/kube/model/store.h"
#include "host/providers/providers.h"
#include "host/work/work_queue.h"

namespace hawser::host {

// A controller owns no thread and reads no clock, so a test or a simulation can run it unchanged.
struct ControllerContext {
  Executor& executor;
  kube::Store<kube::Node>& nodes;  // Synced.
  Providers& providers;
  kube::Api& api;
  kube::EventRecorder& events;
  uint64_t seed = 0;  // For jitter.
};

// A controller works from its construction until its destruction, on the executor's thread.
class RunningController {
 public:
  virtual ~RunningController() = default;
  [[nodiscard]] virtual const WorkQueue& queue() const = 0;
  [[nodiscard]] virtual const Problems& problems() const = 0;
};

}  // namespace hawser::host
