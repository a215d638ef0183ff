#pragma once

#include <memory>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

namespace hawser::cloud {

// What a config reload replaces. A call takes it once, and keeps that one to its end. Thread-safe.
template <typename T>
class Latest {
 public:
  // Null before the first Set().
  [[nodiscard]] std::shared_ptr<T> Get() const {
    const absl::MutexLock lock(&mutex_);
    return value_;
  }

  void Set(std::shared_ptr<T> value) {
    const absl::MutexLock lock(&mutex_);
    // The old one is destroyed with the argument, outside the lock.
    value_.swap(value);
  }

 private:
  mutable absl::Mutex mutex_;
  std::shared_ptr<T> value_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hawser::cloud
