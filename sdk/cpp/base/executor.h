#pragma once

#include <cstdint>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/time/time.h"

namespace hawser {

// Runs closures one at a time, and tells the time. Code that is handed an Executor owns no thread
// and reads no clock, so a test can run it on a fake one. Every method is safe on any thread.
class Executor {
 public:
  using Closure = absl::AnyInvocable<void()>;
  using TimerId = uint64_t;  // Never zero.

  virtual ~Executor() = default;

  // Never goes back or jumps. Use it for every wait and age measured within the process.
  [[nodiscard]] virtual absl::Time Now() const = 0;
  // The calendar's time, for timestamps that are written or compared with another machine's.
  [[nodiscard]] virtual absl::Time WallNow() const = 0;

  // Runs `closure` once Now() has reached `when`. Equal times run in the order they were posted.
  virtual TimerId PostAt(absl::Time when, Closure closure) = 0;
  // Called from a closure, this guarantees that the other will not run. Unknown ids are ignored.
  virtual void Cancel(TimerId id) = 0;

  TimerId Post(Closure closure) { return PostAt(Now(), std::move(closure)); }
};

// Holds at most one waiting closure, and cancels it when destroyed. For the executor's thread only.
class Timer {
 public:
  explicit Timer(Executor& executor) : executor_(executor) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { Stop(); }

  // Replaces the closure that is waiting, if any.
  void Start(absl::Duration delay, Executor::Closure closure) {
    Stop();
    id_ = executor_.PostAt(executor_.Now() + delay, [this, closure = std::move(closure)]() mutable {
      id_ = 0;
      closure();
    });
  }
  void Stop() {
    if (id_ != 0) executor_.Cancel(std::exchange(id_, 0));
  }
  [[nodiscard]] bool waiting() const { return id_ != 0; }

 private:
  Executor& executor_;
  Executor::TimerId id_ = 0;
};

}  // namespace hawser
