#include <algorithm>
#include <cerrno>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "hawser/base/event_loop.h"
#include "plugins/local/proxy/listener.h"
#include "plugins/local/proxy/sockets.h"

namespace hawser::local {
namespace {

constexpr size_t kMaxUdpSessions = 10'000;
// The latest unanswered datagrams are kept, to send to the next backend if one refuses.
constexpr size_t kMaxReplayBytes = 8192;
constexpr size_t kMaxReplayDatagrams = 8;

// One client's datagrams, through a socket of its own, so that the replies can be told apart.
class UdpSession {
 public:
  UdpSession(const ListenerParts& parts, int listener, const Endpoint& client, uint16_t node_port)
      : parts_(parts), listener_(listener), client_(client), node_port_(node_port) {}
  UdpSession(const UdpSession&) = delete;
  UdpSession& operator=(const UdpSession&) = delete;

  void Forward(absl::string_view datagram) {
    last_active_ = MonotonicNow();
    if (!socket_.has_value()) tried_.clear();
    while (!Send(datagram)) {
      if (!TryNextBackend()) return;
    }
    Remember(datagram);
  }

  [[nodiscard]] bool Stale(absl::Time now) const {
    return !socket_.has_value() || now - last_active_ > parts_.timing.udp_idle ||
           !parts_.backends.Usable(backend_);
  }

 private:
  // False if the backend has refused an earlier datagram. One that does not fit is dropped.
  bool Send(absl::string_view datagram) {
    return socket_.has_value() && (send(socket_->fd(), datagram.data(), datagram.size(), 0) >= 0 ||
                                   errno == EAGAIN || errno == EMSGSIZE || errno == ENOBUFS);
  }

  void Remember(absl::string_view datagram) {
    if (unanswered_.size() == kMaxReplayDatagrams) unanswered_.erase(unanswered_.begin());
    if (datagram.size() <= kMaxReplayBytes) unanswered_.emplace_back(datagram);
  }

  bool TryNextBackend() {
    while (const auto address = parts_.backends.Pick(client_.address, node_port_, tried_)) {
      Fd fd = Connect(Protocol::kUdp, {*address, node_port_});
      if (!fd.valid()) continue;
      backend_ = *address;
      socket_.emplace(parts_.reactor, std::move(fd), EPOLLIN, [this](uint32_t) { OnReply(); });
      const auto resend = [this](const std::string& datagram) { return Send(datagram); };
      if (std::all_of(unanswered_.begin(), unanswered_.end(), resend)) return true;
    }
    socket_.reset();
    unanswered_.clear();
    return false;
  }

  void OnReply() {
    if (!socket_.has_value()) return;
    Reactor::Watch& socket = *socket_;
    const std::span<char> buffer = parts_.reactor.scratch();
    SocketAddress client(client_);
    for (int reads = 0; reads < kReadsPerTurn; ++reads) {
      const ssize_t size = recv(socket.fd(), buffer.data(), buffer.size(), 0);
      if (size < 0) {
        if (errno != EAGAIN) TryNextBackend();
        return;
      }
      last_active_ = MonotonicNow();
      unanswered_.clear();
      tried_ = {backend_};
      sendto(listener_, buffer.data(), static_cast<size_t>(size), 0, client.data(), client.size());
    }
    socket.Again();
  }

  const ListenerParts parts_;
  const int listener_;
  const Endpoint client_;
  const uint16_t node_port_;
  IpAddress backend_;
  std::set<IpAddress> tried_;
  std::vector<std::string> unanswered_;
  absl::Time last_active_;
  std::optional<Reactor::Watch> socket_;
};

class UdpListener final : public Listener {
 public:
  UdpListener(const ListenerParts& parts, Fd fd)
      : parts_(parts),
        socket_(parts.reactor, std::move(fd), EPOLLIN, [this](uint32_t) { Receive(); }) {}

  void Configure(uint16_t node_port) override {
    if (std::exchange(node_port_, node_port) != node_port) sessions_.clear();
    std::erase_if(sessions_, [this](const auto& entry) {
      return !parts_.backends.balancer().Allows(entry.first.address);
    });
    Tick(MonotonicNow());
  }

  void Tick(absl::Time now) override {
    std::erase_if(sessions_, [now](const auto& entry) { return entry.second.Stale(now); });
  }

 private:
  void Receive() {
    const std::span<char> buffer = parts_.reactor.scratch();
    for (int reads = 0; reads < kReadsPerTurn; ++reads) {
      SocketAddress peer;
      const ssize_t size =
          recvfrom(socket_.fd(), buffer.data(), buffer.size(), 0, peer.data(), &peer.size());
      if (size < 0 && errno == EAGAIN) return;
      if (size < 0) continue;
      const Endpoint client = peer.endpoint();
      if (!parts_.backends.balancer().Allows(client.address)) continue;
      if (sessions_.size() >= kMaxUdpSessions && !sessions_.contains(client)) continue;
      sessions_.try_emplace(client, parts_, socket_.fd(), client, node_port_)
          .first->second.Forward({buffer.data(), static_cast<size_t>(size)});
    }
    socket_.Again();
  }

  const ListenerParts parts_;
  Reactor::Watch socket_;
  uint16_t node_port_ = 0;
  std::map<Endpoint, UdpSession> sessions_;
};

}  // namespace

std::unique_ptr<Listener> ListenUdp(const ListenerParts& parts, Fd bound) {
  return std::make_unique<UdpListener>(parts, std::move(bound));
}

}  // namespace hawser::local
