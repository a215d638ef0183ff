#include "hawser/base/event_loop.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "absl/time/clock.h"

namespace hawser {
namespace {

absl::Duration SinceBoot() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return absl::DurationFromTimespec(now);
}

}  // namespace

absl::Time MonotonicNow() {
  static const absl::Time boot = absl::Now() - SinceBoot();
  return boot + SinceBoot();
}

absl::Time EventLoop::WallNow() const { return absl::Now(); }

void EventLoop::Run() {
  std::unique_lock lock(mutex_);
  while (!std::exchange(stopping_, false)) {
    const absl::Duration wait = queue_.next() - Now();
    if (wait > absl::ZeroDuration()) {
      wake_.wait_for(lock, absl::ToChronoNanoseconds(std::min(wait, absl::Minutes(1))));
      continue;
    }
    Closure closure = queue_.TakeNext();
    lock.unlock();
    closure();
    closure = nullptr;
    lock.lock();
  }
}

void EventLoop::Stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  wake_.notify_one();
}

Executor::TimerId EventLoop::PostAt(absl::Time when, Closure closure) {
  const std::lock_guard lock(mutex_);
  if (when < queue_.next()) wake_.notify_one();
  return queue_.Add(when, std::move(closure));
}

void EventLoop::Cancel(TimerId id) {
  Closure cancelled;  // Destroyed after the lock is released: its captures may post.
  const std::lock_guard lock(mutex_);
  cancelled = queue_.Take(id);
}

}  // namespace hawser
