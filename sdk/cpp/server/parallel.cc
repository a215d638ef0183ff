#include "hawser/server/parallel.h"

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

#include "hawser/server/internal/thread_pool.h"

namespace hawser::sdk {
namespace {

// Shared with the helpers, since one may get its thread only after the loop has ended.
class ParallelLoop : public std::enable_shared_from_this<ParallelLoop> {
 public:
  ParallelLoop(size_t count, size_t concurrency, absl::FunctionRef<void(size_t)> work)
      : count_(count), concurrency_(concurrency), work_(work) {}

  // Each worker asks for one more, so that quick work never starts many threads.
  void Join() {
    static auto* const pool = new internal::ThreadPool(kMaxWorkerThreads);
    std::unique_lock lock(mutex_);
    if (next_ + 1 < count_ && ++workers_ < concurrency_) {
      pool->Run([self = shared_from_this()] { self->Join(); });
    }
    while (next_ < count_) {
      const size_t index = next_++;
      lock.unlock();
      std::exception_ptr thrown = Attempt(index);
      lock.lock();
      if (first_thrown_ == nullptr) first_thrown_ = std::move(thrown);
      if (++ended_ == count_) all_ended_.notify_one();
    }
  }

  void Wait() {
    std::unique_lock lock(mutex_);
    all_ended_.wait(lock, [this] { return ended_ == count_; });
    if (first_thrown_ != nullptr) std::rethrow_exception(std::exchange(first_thrown_, nullptr));
  }

 private:
  [[nodiscard]] std::exception_ptr Attempt(size_t index) const {
    try {
      work_(index);
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  }

  const size_t count_;
  const size_t concurrency_;
  const absl::FunctionRef<void(size_t)> work_;
  std::mutex mutex_;  // Guards all below.
  std::condition_variable all_ended_;
  size_t workers_ = 0;
  size_t next_ = 0;
  size_t ended_ = 0;
  std::exception_ptr first_thrown_;
};

}  // namespace

void ParallelFor(size_t count, size_t concurrency, absl::FunctionRef<void(size_t)> work) {
  const auto loop = std::make_shared<ParallelLoop>(count, concurrency, work);
  loop->Join();
  loop->Wait();
}

}  // namespace hawser::sdk
