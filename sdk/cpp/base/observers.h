#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace hawser {

// Keeps a handler subscribed until it is destroyed.
struct [[nodiscard]] Subscription {
  std::shared_ptr<void> handler;
};

// Handlers to call when something happens, in the order they were added. A handler may add or end
// subscriptions. Not thread-safe.
template <typename... Args>
class Observers {
 public:
  using Handler = std::function<void(Args...)>;

  Subscription Add(Handler handler) {
    std::erase_if(handlers_, [](const auto& weak) { return weak.expired(); });
    auto shared = std::make_shared<Handler>(std::move(handler));
    handlers_.push_back(shared);
    return {std::move(shared)};
  }

  void Notify(Args... args) const {
    for (const auto& weak : std::vector(handlers_)) {
      if (const auto handler = weak.lock()) (*handler)(args...);
    }
  }

 private:
  std::vector<std::weak_ptr<Handler>> handlers_;
};

}  // namespace hawser
