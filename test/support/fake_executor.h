#pragma once

#include <algorithm>
#include <utility>

#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "hawser/base/timer_queue.h"

namespace hawser {

// An Executor whose clock moves only when a test says so. For one thread.
class FakeExecutor final : public Executor {
 public:
  [[nodiscard]] absl::Time Now() const override { return now_; }
  [[nodiscard]] absl::Time WallNow() const override { return now_; }
  TimerId PostAt(absl::Time when, Closure closure) override {
    return queue_.Add(when, std::move(closure));
  }
  void Cancel(TimerId id) override { queue_.Take(id); }

  // Runs every closure that falls due within `duration`, each at its own time.
  void RunFor(absl::Duration duration) {
    const absl::Time end = now_ + duration;
    while (queue_.next() <= end) {
      now_ = std::max(now_, queue_.next());
      queue_.TakeNext()();
    }
    now_ = end;
  }
  void RunUntilIdle() { RunFor(absl::ZeroDuration()); }

 private:
  absl::Time now_ = absl::FromUnixSeconds(1'800'000'000);
  TimerQueue queue_;
};

}  // namespace hawser
