// Ways for one task to wait for another. For the executor's thread only.
#pragma once

#include <deque>
#include <utility>
#include <vector>

#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "hawser/base/future.h"
#include "hawser/base/task.h"

namespace hawser::host {

// Wakes the tasks that are waiting now. It keeps no state: wait in a loop on a condition.
class Signal {
 public:
  Future<Done> Wait() { return waiters_.emplace_back().future(); }
  void Notify() {
    for (const Promise<Done>& waiter : std::exchange(waiters_, {})) waiter.Set({});
  }

 private:
  std::vector<Promise<Done>> waiters_;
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

// Waits for `future`, but no longer than `limit`.
inline Task<> WaitAtMost(Executor& executor, Future<Done> future, absl::Duration limit) {
  const Promise<Done> first;
  Timer timer(executor);
  timer.Start(limit, [first] { first.Set({}); });
  std::move(future).Then([first](Done) { first.Set({}); });
  co_await first.future();
}

}  // namespace hawser::host
