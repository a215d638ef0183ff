#pragma once

#include <condition_variable>
#include <mutex>

#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "hawser/base/timer_queue.h"

namespace hawser {

// The steady clock behind every EventLoop. It starts at the calendar's time, and counts the time
// that the machine is suspended, as a Lease's other candidates do.
absl::Time MonotonicNow();

// The real Executor. Closures run on the thread that calls Run().
class EventLoop final : public Executor {
 public:
  // Runs closures until Stop(). It may then be run again.
  void Run();
  // Makes Run() return after the current closure. Safe on any thread, also before Run().
  void Stop();

  [[nodiscard]] absl::Time Now() const override { return MonotonicNow(); }
  [[nodiscard]] absl::Time WallNow() const override;
  TimerId PostAt(absl::Time when, Closure closure) override;
  void Cancel(TimerId id) override;

 private:
  // Not absl::Mutex, whose timed waits follow the wall clock when that is set back.
  std::mutex mutex_;
  std::condition_variable wake_;
  TimerQueue queue_;       // Guarded by mutex_.
  bool stopping_ = false;  // Guarded by mutex_.
};

}  // namespace hawser
