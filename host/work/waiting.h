// Ways for one task to wait for another. For the executor's thread only.
#pragma once

#include <cstddef>
#include <deque>
#include <utility>
#include <vector>

#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "hawser/base/future.h"
#include "hawser/base/task.h"

namespace hawser::host {

// Waits for `future`, but no longer than `limit`. For a Signal, use its WaitFor().
inline Task<> WaitAtMost(Executor& executor, Future<Done> future, absl::Duration limit) {
  const Promise<Done> first;
  Timer timer(executor);
  timer.Start(limit, [first] { first.Set({}); });
  std::move(future).Then([first](Done) { first.Set({}); });
  co_await first.future();
}

// Wakes the tasks that are waiting now. It keeps no state: wait in a loop on a condition.
class Signal {
 public:
  Future<Done> Wait() {
    const Promise<Done> woken;
    waiters_.emplace_back(absl::InfiniteFuture(), woken);
    return woken.future();
  }
  // Waits no longer than `limit`. Waits that have run out are dropped, so a loop of them on a
  // signal that never comes takes no more memory than one.
  Task<> WaitFor(Executor& executor, absl::Duration limit) {
    const absl::Time now = executor.Now();
    std::erase_if(waiters_, [now](const Waiter& waiter) { return waiter.first <= now; });
    const Promise<Done> woken;
    waiters_.emplace_back(now + limit, woken);
    co_await WaitAtMost(executor, woken.future(), limit);
  }
  void Notify() {
    for (const Waiter& waiter : std::exchange(waiters_, {})) waiter.second.Set({});
  }

  // How many waits it remembers.
  [[nodiscard]] size_t size() const { return waiters_.size(); }

 private:
  using Waiter = std::pair<absl::Time, Promise<Done>>;  // With the time at which it gives up.

  std::vector<Waiter> waiters_;
};

// Values in order, for one reader.
template <typename T>
class Mailbox {
 public:
  void Push(T value) {
    values_.push_back(std::move(value));
    arrived_.Notify();
  }
  Task<T> Pop() {
    while (values_.empty()) co_await arrived_.Wait();
    T value = std::move(values_.front());
    values_.pop_front();
    co_return value;
  }

 private:
  std::deque<T> values_;
  Signal arrived_;
};

}  // namespace hawser::host
