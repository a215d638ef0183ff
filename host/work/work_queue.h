#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <string>

#include "absl/time/time.h"

#include "hawser/base/backoff.h"
#include "hawser/base/executor.h"
#include "hawser/base/task.h"

namespace hawser::host {

// What a reconcile wants next.
struct Next {
  static Next Rest() { return {}; }
  // Not a failure: the work is pending, or due again.
  static Next After(absl::Duration delay) { return {.delay = delay}; }
  // After the queue's backoff, or `at_least` if that is longer.
  static Next Retry(absl::Duration at_least = absl::ZeroDuration()) {
    return {.failed = true, .delay = at_least};
  }

  bool failed = false;
  absl::Duration delay = absl::InfiniteDuration();
};

// Reconciles keys. It holds each key once and never runs one twice at a time; a key that is added
// while it runs, runs again; and adding a key cuts its wait short. For the executor's thread only.
class WorkQueue {
 public:
  // Keys of one lane share a limit, and never wait for another lane's.
  struct Lane {
    std::string name;
    size_t limit = 1;
  };

  struct Options {
    std::string name;  // In the workqueue_* metrics.
    Backoff backoff;
    // A full lane is refilled only once this many places are free, or enough for all that wait.
    // Keys that start together share a plugin call; one by one, each would get its own.
    size_t wave = 1;
    std::function<Lane(const std::string& key)> lane_of;
    std::function<Task<Next>(std::string key)> reconcile;
  };

  WorkQueue(Executor& executor, Options options);
  ~WorkQueue();

  void Add(const std::string& key);
  // Runs each key whose last run failed now, and starts its backoff afresh.
  void RetryFailed();

  // Keys that are ready and have not started.
  [[nodiscard]] size_t depth() const { return depth_; }
  [[nodiscard]] const std::string& name() const { return options_.name; }

 private:
  struct Entry {
    bool queued = false;
    bool running = false;
    bool again = false;
    int failures = 0;
    Executor::TimerId timer = 0;
    absl::Time since;  // When it was queued, or started.
  };
  using Entries = std::map<std::string, Entry>;
  struct LaneState {
    size_t limit = 1;
    size_t running = 0;
    std::deque<Entries::iterator> ready;
  };

  void DispatchSoon();
  void Dispatch();
  Task<> Run(Entries::iterator item, LaneState& lane);
  void PublishRunningTimes();

  Executor& executor_;
  const Options options_;
  Entries entries_;
  std::map<std::string, LaneState> lanes_;
  size_t depth_ = 0;
  Timer dispatch_;
  Timer publish_;
  TaskGroup tasks_;
};

}  // namespace hawser::host
