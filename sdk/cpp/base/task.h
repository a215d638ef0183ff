// Coroutines for code that runs on one executor's thread.
//
//   Task<absl::Status> Sync(std::string name) {
//     const auto reply = co_await api.Patch(...);  // A Future, or another Task.
//     co_return reply.status();
//   }
//
// A coroutine keeps references as references. Take parameters by value, unless every caller awaits
// the task at once. Never make a lambda with captures a coroutine.
#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

#include "absl/container/flat_hash_set.h"

#include "hawser/base/future.h"

namespace hawser {

// NOLINTBEGIN(readability-identifier-naming, *-convert-member-functions-to-static): the language
// names these methods, and calls them on an object.
namespace task_internal {

template <typename T>
struct Returned {
  void return_value(T returned) { value.emplace(std::move(returned)); }
  T Take() { return *std::move(value); }  // NOLINT(*-unchecked-optional-access)
  std::optional<T> value;
};

template <>
struct Returned<void> {
  void return_void() {}
  void Take() {}
};

}  // namespace task_internal

// Starts when it is awaited or spawned. Destroying it abandons the work where it waits.
template <typename T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : task_internal::Returned<T> {
    struct Finish : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().waiter;
      }
    };
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    Finish final_suspend() noexcept { return {}; }
    void unhandled_exception() { std::terminate(); }

    std::coroutine_handle<> waiter = std::noop_coroutine();
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (handle_) handle_.destroy();
  }

  [[nodiscard]] bool await_ready() const { return false; }
  // A task that ends without waiting returns here, so a loop over many does not grow the stack.
  bool await_suspend(std::coroutine_handle<> waiter) {
    handle_.resume();
    if (handle_.done()) return false;
    handle_.promise().waiter = waiter;
    return true;
  }
  T await_resume() { return handle_.promise().Take(); }

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

// Owns running tasks, and abandons those that are left when it is destroyed. Declare it after the
// members that its tasks use. It must not be destroyed from inside one of them.
class TaskGroup {
 public:
  TaskGroup() = default;
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;
  ~TaskGroup() {
    while (!frames_.empty()) std::coroutine_handle<>::from_address(*frames_.begin()).destroy();
  }

  // Runs `task` until it first waits, then returns.
  void Spawn(Task<> task) { Own(*this, std::move(task)); }

  // The same, with the result as a Future: to run several tasks at once and then await each.
  template <typename T>
  Future<T> Start(Task<T> task) {
    const Promise<T> promise;
    Spawn(Deliver(std::move(task), promise));
    return promise.future();
  }

  [[nodiscard]] bool empty() const { return frames_.empty(); }

 private:
  struct Owned {
    struct promise_type {
      promise_type(TaskGroup& owner, Task<>& /*task*/) : group(owner) {
        group.frames_.insert(frame());
      }
      ~promise_type() { group.frames_.erase(frame()); }
      Owned get_return_object() { return {}; }
      std::suspend_never initial_suspend() { return {}; }
      std::suspend_never final_suspend() noexcept { return {}; }
      void return_void() {}
      void unhandled_exception() { std::terminate(); }
      void* frame() { return std::coroutine_handle<promise_type>::from_promise(*this).address(); }

      TaskGroup& group;
    };
  };

  static Owned Own(TaskGroup& /*group*/, Task<> task) { co_await task; }

  template <typename T>
  static Task<> Deliver(Task<T> task, Promise<T> promise) {
    promise.Set(co_await task);
  }

  absl::flat_hash_set<void*> frames_;
};
// NOLINTEND(readability-identifier-naming, *-convert-member-functions-to-static)

}  // namespace hawser
