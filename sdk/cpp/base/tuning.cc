#include "hawser/base/tuning.h"

#include "absl/synchronization/mutex.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace hawser {

void TuneProcess() {
#ifdef __GLIBC__
  // Each further arena keeps the memory of its last burst, where no trim reaches it.
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): there is one thread yet.
#endif
#ifdef NDEBUG
  // A distribution's Abseil searches for deadlocks at every lock, as if this were a debug build.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
#endif
}

void ReturnFreeMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace hawser
