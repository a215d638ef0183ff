#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/http/transport.h"

namespace hawser {

// Gives its replies in turn, and the last one for ever. It opens no socket. Thread-safe.
class FakeTransport : public http::Transport {
 public:
  using Reply = absl::StatusOr<http::Response>;

  explicit FakeTransport(std::vector<Reply> replies) : replies_(std::move(replies)) {}

  std::unique_ptr<http::Call> Start(http::Request request, Callback done) override {
    struct Ended : http::Call {
      void Resume() override {}
    };
    std::unique_lock lock(mutex_);
    const Reply& reply = replies_.at(std::min(requests_.size(), replies_.size() - 1));
    requests_.push_back(std::move(request));
    lock.unlock();
    done(reply);
    return std::make_unique<Ended>();
  }

  [[nodiscard]] std::vector<http::Request> requests() const {
    const std::lock_guard lock(mutex_);
    return requests_;
  }

 private:
  const std::vector<Reply> replies_;
  mutable std::mutex mutex_;
  std::vector<http::Request> requests_;
};

}  // namespace hawser
