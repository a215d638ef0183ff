#include "hawser/server/internal/thread_pool.h"

#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

#include "hawser/base/log.h"

namespace hawser::sdk::internal {

void ThreadPool::Run(absl::AnyInvocable<void()> task) {
  const std::lock_guard lock(mutex_);
  queue_.push_back(std::move(task));
  wake_.notify_one();
  if (busy_ + queue_.size() <= threads_ || threads_ == max_threads_) return;
  try {
    std::thread([this] { Work(); }).detach();
    ++threads_;
  } catch (const std::system_error& error) {
    LogWarning("Cannot start a thread; the work waits for another", {{"err", error.what()}});
  }
}

void ThreadPool::Work() {
  constexpr std::chrono::seconds kIdleLimit(5);
  std::unique_lock lock(mutex_);
  while (wake_.wait_for(lock, kIdleLimit, [this] { return !queue_.empty(); })) {
    absl::AnyInvocable<void()> task = std::move(queue_.front());
    queue_.pop_front();
    ++busy_;
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    --busy_;
  }
  --threads_;
}

}  // namespace hawser::sdk::internal
