#pragma once

#include <cstddef>
#include <deque>
#include <memory>

#include "hawser/base/executor.h"
#include "hawser/base/future.h"

namespace hawser::host {

// Bounds how many tasks do something at once, first come first served. It must outlive its permits.
// For the executor's thread only.
class Semaphore {
  struct Release {
    void operator()(Semaphore* semaphore) const {
      --semaphore->held_;
      semaphore->GrantLater();
    }
  };

 public:
  // Gives its place back when it is destroyed or reset.
  using Permit = std::unique_ptr<Semaphore, Release>;

  Semaphore(Executor& executor, size_t limit) : limit_(limit), granting_(executor) {}

  Future<Permit> Acquire() {
    if (!waiters_.empty() || held_ >= limit_) return waiters_.emplace_back().future();
    ++held_;
    return Future<Permit>(Permit(this));
  }

  void SetLimit(size_t limit) {
    limit_ = limit;
    GrantLater();
  }

 private:
  // Never at once: a permit is also released while its owner is being torn down.
  void GrantLater() {
    if (waiters_.empty() || granting_.waiting()) return;
    granting_.Start(absl::ZeroDuration(), [this] {
      while (!waiters_.empty() && held_ < limit_) {
        const Promise<Permit> waiter = std::move(waiters_.front());
        waiters_.pop_front();
        ++held_;
        waiter.Set(Permit(this));
      }
    });
  }

  size_t limit_;
  size_t held_ = 0;
  std::deque<Promise<Permit>> waiters_;
  Timer granting_;
};

}  // namespace hawser::host
