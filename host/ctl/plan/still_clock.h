#pragma once

#include <utility>

#include "absl/status/status.h"

#include "hawser/base/task.h"
#include "hawser/base/timer_queue.h"
#include "host/work/waiting.h"

namespace hawser::host::ctl {

// The executor on which a plan runs the controllers. Its time stands still while they have work to
// do or an answer to wait for, so no retry, period or time-out of theirs falls due however slow the
// cloud is, and it is certain when they have finished. For the real executor's thread only.
class StillClock final : public Executor {
 public:
  explicit StillClock(Executor& real)
      : real_(real), now_(real.Now()), wall_offset_(real.WallNow() - now_) {}

  [[nodiscard]] absl::Time Now() const override { return now_; }
  [[nodiscard]] absl::Time WallNow() const override { return now_ + wall_offset_; }
  TimerId PostAt(absl::Time when, Closure closure) override {
    return queue_.Add(when, std::move(closure));
  }
  void Cancel(TimerId id) override { queue_.Take(id); }

  // Every wait for the outside world goes through this. The value arrives as a closure of ours.
  template <typename T>
  Future<T> Track(Task<T> outside) {
    const Promise<T> promise;
    ++awaited_;
    tasks_.Spawn(Deliver(std::move(outside), promise));
    return promise.future();
  }

  // Runs closures until none is due within `span` of this clock's time. `deadline` is on the real
  // one; after DeadlineExceeded, do not run either again until this object is destroyed.
  Task<absl::Status> RunFor(absl::Duration span, absl::Time deadline);

 private:
  template <typename T>
  Task<> Deliver(Task<T> outside, Promise<T> promise) {
    T value = co_await outside;
    Post([promise, value = std::move(value)]() mutable { promise.Set(std::move(value)); });
    --awaited_;
    answered_.Notify();
  }

  Executor& real_;
  absl::Time now_;
  const absl::Duration wall_offset_;
  TimerQueue queue_;
  int awaited_ = 0;
  Signal answered_;
  TaskGroup tasks_;
};

// A future as a task.
template <typename T>
Task<T> Awaiting(Future<T> future) {
  co_return co_await future;
}

}  // namespace hawser::host::ctl
