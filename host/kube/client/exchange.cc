#include "host/kube/client/exchange.h"

#include <utility>

namespace hawser::kube {

Exchange::Exchange(Executor& executor, http::Transport& transport, http::Request request,
                   bool streamed)
    : executor_(executor) {
  if (streamed) {
    request.on_data = [this](const http::Response& head, absl::string_view bytes) {
      const absl::MutexLock lock(&mutex_);
      if (!std::exchange(has_head_, true)) pending_.head = head;
      pending_.bytes.append(bytes.data(), bytes.size());
      Announce();
      return pending_.bytes.size() >= kWindow ? http::Flow::kPause : http::Flow::kContinue;
    };
  }
  call_ = transport.Start(std::move(request), [this](absl::StatusOr<http::Response> outcome) {
    const absl::MutexLock lock(&mutex_);
    pending_.outcome = std::move(outcome);
    Announce();
  });
}

void Exchange::Announce() {
  has_news_ = true;
  if (!waiter_) return;
  executor_.Post([waiter = *std::move(waiter_)] { waiter.Set({}); });
  waiter_.reset();
}

Future<Done> Exchange::Wait() {
  const absl::MutexLock lock(&mutex_);
  Future<Done> ready = waiter_.emplace().future();
  if (has_news_) Announce();
  return ready;
}

Exchange::News& Exchange::Take() {
  taken_.bytes.clear();
  {
    const absl::MutexLock lock(&mutex_);
    has_news_ = false;
    taken_.bytes.swap(pending_.bytes);
    if (pending_.head) taken_.head = std::exchange(pending_.head, std::nullopt);
    taken_.outcome = std::exchange(pending_.outcome, std::nullopt);
  }
  if (taken_.bytes.size() >= kWindow) call_->Resume();
  return taken_;
}

}  // namespace hawser::kube
