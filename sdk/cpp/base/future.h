// A value that arrives later, on one executor's thread. Nothing here is thread-safe: another thread
// hands over a result by posting a closure that sets the promise.
#pragma once

#include <coroutine>
#include <memory>
#include <optional>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/time/time.h"

#include "hawser/base/executor.h"

namespace hawser {

// The value of a Future that only says "now".
struct Done {};

template <typename T>
class Promise;

// The receiving end. Use it once: `co_await` it in a Task, or call Then(). Dropping it drops the
// value; it does not cancel the work.
template <typename T>
class [[nodiscard]] Future {
 public:
  // A future that is ready.
  explicit Future(T value) : state_(std::make_shared<State>()) {
    state_->value.emplace(std::move(value));
  }
  Future(Future&&) noexcept = default;
  Future& operator=(Future&&) = delete;
  // A coroutine that is destroyed while it waits is not resumed.
  ~Future() {
    if (state_ != nullptr) state_->receiver = nullptr;
  }

  // Calls `callback` with the value: now, if it is there. The callback cannot be withdrawn, so it
  // must not outlive what it refers to.
  void Then(absl::AnyInvocable<void(T)> callback) && {
    const std::shared_ptr<State> state = std::move(state_);
    if (state->value.has_value()) return callback(*std::move(state->value));
    state->receiver = [callback = std::move(callback), raw = state.get()]() mutable {
      if (raw->value.has_value()) callback(*std::move(raw->value));
    };
  }

  // NOLINTBEGIN(readability-identifier-naming): the language names these.
  [[nodiscard]] bool await_ready() const { return state_->value.has_value(); }
  void await_suspend(std::coroutine_handle<> waiter) {
    state_->receiver = [waiter] { waiter.resume(); };
  }
  T await_resume() { return *std::move(state_->value); }  // NOLINT(*-unchecked-optional-access)
  // NOLINTEND(readability-identifier-naming)

 private:
  friend class Promise<T>;
  struct State {
    std::optional<T> value;
    absl::AnyInvocable<void()> receiver;
  };
  explicit Future(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

// The sending end. Copies share one value. If it is never set, the receiver never runs.
template <typename T>
class Promise {
 public:
  // Call it once.
  Future<T> future() const { return Future<T>(state_); }

  // Runs the receiver, if one is waiting, before it returns. Only the first call counts.
  void Set(T value) const {
    const auto state = state_;  // The receiver may destroy this promise.
    if (state->value.has_value()) return;
    state->value.emplace(std::move(value));
    if (auto receiver = std::exchange(state->receiver, nullptr)) receiver();
  }

 private:
  using State = typename Future<T>::State;
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

// Ready after `delay`.
inline Future<Done> Sleep(Executor& executor, absl::Duration delay) {
  const Promise<Done> promise;
  executor.PostAt(executor.Now() + delay, [promise] { promise.Set({}); });
  return promise.future();
}

}  // namespace hawser
