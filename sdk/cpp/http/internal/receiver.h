#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <utility>

#include "hawser/http/transport.h"

namespace hawser::http::internal {

// A request's callbacks: the only state that its Call and the client's thread share.
class Receiver {
 public:
  using OnData = decltype(Request::on_data);

  Receiver(OnData on_data, Transport::Callback done)
      : on_data_(std::move(on_data)), done_(std::move(done)), streams_(on_data_ != nullptr) {}

  Flow Data(const Response& head, absl::string_view bytes) {
    const std::lock_guard lock(mutex_);
    if (ended_) return Flow::kContinue;
    OnData running = std::exchange(on_data_, nullptr);  // It may cancel its own request.
    const Flow flow = running(head, bytes);
    if (!ended_) on_data_ = std::move(running);
    return flow;
  }

  void Finish(absl::StatusOr<Response> response) {
    const std::lock_guard lock(mutex_);
    Transport::Callback done = std::exchange(done_, nullptr);
    if (End()) done(std::move(response));
  }

  // Waits for a callback that is running on another thread, and drops both. False if the request
  // had ended already.
  bool End() {
    const std::lock_guard lock(mutex_);
    const bool first = !ended_.exchange(true);
    on_data_ = nullptr;
    done_ = nullptr;
    return first;
  }

  void AskToResume() { resume_ = true; }
  bool TakeResume() { return resume_.exchange(false); }
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] bool streams() const { return streams_; }

 private:
  std::recursive_mutex mutex_;  // Held while a callback runs.
  OnData on_data_;
  Transport::Callback done_;
  const bool streams_;
  std::atomic<bool> ended_ = false;
  std::atomic<bool> resume_ = false;
};

}  // namespace hawser::http::internal
