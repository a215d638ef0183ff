#include "plugins/local/proxy/reactor.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "absl/status/status.h"

#include "hawser/base/log.h"

namespace hawser::local {

Reactor::Watch::Watch(Reactor& reactor, Fd fd, uint32_t events, Handler handler)
    : reactor_(reactor), fd_(std::move(fd)) {
  const uint64_t id = ++reactor_.last_id_;
  event_.events = events | EPOLLET;
  event_.data.u64 = id;
  reactor_.handlers_.emplace(id, std::move(handler));
  if (epoll_ctl(reactor_.epoll_.get(), EPOLL_CTL_ADD, fd_.get(), &event_) != 0) {
    const absl::Status status = absl::ErrnoToStatus(errno, "epoll_ctl");
    LogError("Cannot watch a socket", {{"err", status.message()}});
  }
}

Reactor::Watch::~Watch() { reactor_.handlers_.erase(uint64_t{event_.data.u64}); }

void Reactor::Watch::Again() {
  epoll_ctl(reactor_.epoll_.get(), EPOLL_CTL_MOD, fd_.get(), &event_);
}

std::span<const epoll_event> Reactor::Wait(absl::Duration limit) {
  const auto milliseconds = static_cast<int>(
      absl::ToInt64Milliseconds(std::clamp(limit, absl::Milliseconds(1), absl::Hours(1))));
  const int count =
      epoll_wait(epoll_.get(), ready_.data(), static_cast<int>(ready_.size()), milliseconds);
  return {ready_.data(), static_cast<size_t>(std::max(count, 0))};
}

void Reactor::Dispatch(std::span<const epoll_event> events) {
  for (const epoll_event& event : events) {
    const auto found = handlers_.find(uint64_t{event.data.u64});
    if (found == handlers_.end()) continue;
    const Handler handler = found->second;  // It may remove itself.
    handler(event.events);
  }
}

}  // namespace hawser::local
