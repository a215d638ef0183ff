#pragma once

#include <optional>
#include <utility>

#include "hawser/base/event_loop.h"
#include "hawser/base/task.h"

namespace hawser::host::ctl {

// Lets a command be plain, blocking code: the executor runs only while it waits for something.
class MainLoop {
 public:
  Executor& executor() { return loop_; }

  // Not from inside a closure or a task.
  template <typename T>
  T Await(Future<T> future) {
    std::optional<T> result;
    std::move(future).Then([this, &result](T value) {
      result.emplace(std::move(value));
      loop_.Stop();
    });
    loop_.Run();
    return *std::move(result);
  }

  template <typename T>
  T Await(Task<T> task) {
    TaskGroup tasks;
    return Await(tasks.Start(std::move(task)));
  }

  // Returns false if `limit` passes first.
  template <typename Condition>
  bool RunUntil(Condition condition, absl::Duration limit) {
    const absl::Time deadline = loop_.Now() + limit;
    while (!condition()) {
      if (loop_.Now() >= deadline) return false;
      Await(Sleep(loop_, absl::Milliseconds(5)));
    }
    return true;
  }

 private:
  EventLoop loop_;
};

}  // namespace hawser::host::ctl
