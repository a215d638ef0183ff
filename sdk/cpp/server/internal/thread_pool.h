#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>

#include "absl/functional/any_invocable.h"

namespace hawser::sdk::internal {

// Threads that start on demand and end when idle. They are detached, so a pool is never destroyed.
// Thread-safe.
class ThreadPool {
 public:
  explicit ThreadPool(size_t max_threads) : max_threads_(max_threads) {}
  ~ThreadPool() = delete;

  // `task` waits its turn if all the threads are busy. It must not throw.
  void Run(absl::AnyInvocable<void()> task);

 private:
  void Work();

  const size_t max_threads_;
  std::mutex mutex_;  // Guards all below.
  std::condition_variable wake_;
  std::deque<absl::AnyInvocable<void()>> queue_;
  size_t threads_ = 0;
  size_t busy_ = 0;
};

}  // namespace hawser::sdk::internal
