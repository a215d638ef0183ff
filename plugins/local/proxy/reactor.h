#pragma once

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"

#include "plugins/local/fd.h"

namespace hawser::local {

// A handler does at most this many reads in a row before it lets others have a turn.
inline constexpr int kReadsPerTurn = 16;

// An epoll set. Wait() may run beside anything; all else, a Watch included, needs one lock.
class Reactor {
 public:
  using Handler = std::function<void(uint32_t events)>;

  // Owns a descriptor, and calls `handler` when it becomes ready (edge-triggered). The handler may
  // destroy the Watch.
  class Watch {
   public:
    Watch(Reactor& reactor, Fd fd, uint32_t events, Handler handler);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    [[nodiscard]] int fd() const { return fd_.get(); }
    // For a handler that stopped before EAGAIN: reports the descriptor again if it is ready.
    void Again();

   private:
    Reactor& reactor_;
    const Fd fd_;
    epoll_event event_ = {};
  };

  [[nodiscard]] bool valid() const { return epoll_.valid(); }
  std::span<const epoll_event> Wait(absl::Duration limit);
  void Dispatch(std::span<const epoll_event> events);

  // Holds the largest datagram. Its content lasts until the handler returns.
  std::span<char> scratch() { return scratch_; }

 private:
  const Fd epoll_{epoll_create1(EPOLL_CLOEXEC)};
  // By id and not by descriptor, which may be reused before its last events are dispatched.
  absl::flat_hash_map<uint64_t, Handler> handlers_;
  uint64_t last_id_ = 0;
  std::array<epoll_event, 64> ready_ = {};
  std::vector<char> scratch_ = std::vector<char>(size_t{64} << 10);
};

}  // namespace hawser::local
