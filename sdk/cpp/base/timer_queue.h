#pragma once

#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"

#include "hawser/base/executor.h"

namespace hawser {

// Closures in the order in which they fall due: the store behind an Executor. Not thread-safe.
class TimerQueue {
 public:
  Executor::TimerId Add(absl::Time when, Executor::Closure closure) {
    due_.emplace(++last_id_, when);
    closures_.emplace(std::pair(when, last_id_), std::move(closure));
    return last_id_;
  }

  // Returns the closure, or an empty one, so that the caller can destroy it outside its lock.
  Executor::Closure Take(Executor::TimerId id) {
    const auto due = due_.extract(id);
    if (due.empty()) return nullptr;
    return std::move(closures_.extract({due.mapped(), id}).mapped());
  }

  // REQUIRES: next() is finite.
  Executor::Closure TakeNext() { return Take(closures_.begin()->first.second); }

  // When the first closure is due; the infinite future if there is none.
  [[nodiscard]] absl::Time next() const {
    return closures_.empty() ? absl::InfiniteFuture() : closures_.begin()->first.first;
  }

 private:
  Executor::TimerId last_id_ = 0;
  std::map<std::pair<absl::Time, Executor::TimerId>, Executor::Closure> closures_;
  absl::flat_hash_map<Executor::TimerId, absl::Time> due_;
};

}  // namespace hawser
