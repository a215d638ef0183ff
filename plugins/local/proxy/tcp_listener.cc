#include <cerrno>
#include <list>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "hawser/base/event_loop.h"
#include "plugins/local/proxy/listener.h"
#include "plugins/local/proxy/sockets.h"

namespace hawser::local {
namespace {

// One direction of a connection. It reads no more until what it read last is sent, which passes
// back-pressure on and bounds its memory.
class TcpPipe {
 public:
  // False if either side failed.
  bool Pump(Reactor::Watch& from, const Reactor::Watch& to, std::span<char> buffer) {
    if (!unsent_.empty() && !Send(to.fd(), std::exchange(unsent_, {}))) return false;
    for (int reads = 0; !ended_ && unsent_.empty(); ++reads) {
      if (reads == kReadsPerTurn) {
        from.Again();
        break;
      }
      const ssize_t size = recv(from.fd(), buffer.data(), buffer.size(), 0);
      if (size < 0) return errno == EAGAIN;
      if (size == 0) {
        ended_ = true;
        shutdown(to.fd(), SHUT_WR);
      } else if (!Send(to.fd(), {buffer.data(), static_cast<size_t>(size)})) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] bool ended() const { return ended_; }

 private:
  bool Send(int fd, absl::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t sent = send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EAGAIN) return false;
      if (sent < 0) break;
      bytes.remove_prefix(static_cast<size_t>(sent));
    }
    unsent_ = std::string(bytes);
    return true;
  }

  std::string unsent_;
  bool ended_ = false;
};

class TcpConnection {
 public:
  TcpConnection(const ListenerParts& parts, Fd fd, const IpAddress& client, uint16_t node_port)
      : parts_(parts), client_address_(client), node_port_(node_port) {
    TuneStream(fd.get());
    client_.emplace(parts_.reactor, std::move(fd), EPOLLIN | EPOLLOUT,
                    [this](uint32_t events) { Relay(events); });
    TryNextBackend();
  }
  TcpConnection(const TcpConnection&) = delete;
  TcpConnection& operator=(const TcpConnection&) = delete;
  ~TcpConnection() { Abort(); }

  [[nodiscard]] bool closed() const { return !client_.has_value(); }
  [[nodiscard]] const IpAddress& client() const { return client_address_; }

  void Tick(absl::Time now) {
    if (!closed() && !connected_ && now > connect_by_) TryNextBackend();
  }

 private:
  void TryNextBackend() {
    while (const auto address = parts_.backends.Pick(client_address_, node_port_, tried_)) {
      Fd fd = Connect(Protocol::kTcp, {*address, node_port_});
      if (!fd.valid()) continue;
      TuneStream(fd.get());
      connect_by_ = MonotonicNow() + parts_.timing.backend_timeout;
      backend_.emplace(parts_.reactor, std::move(fd), EPOLLIN | EPOLLOUT,
                       [this](uint32_t events) { OnBackend(events); });
      return;
    }
    Abort();
  }

  void OnBackend(uint32_t events) {
    if (!connected_ && (events & EPOLLERR) != 0) {
      TryNextBackend();
      return;
    }
    connected_ = true;
    tried_.clear();
    Relay(events);
  }

  void Relay(uint32_t events) {
    bool ok = (events & EPOLLERR) == 0;
    if (connected_ && client_.has_value() && backend_.has_value()) {
      // Also after an error: what the failed side sent before it may still be passed on.
      ok &= down_.Pump(*backend_, *client_, parts_.reactor.scratch());
      ok &= up_.Pump(*client_, *backend_, parts_.reactor.scratch());
    }
    if (!ok) {
      Abort();
    } else if (up_.ended() && down_.ended()) {
      client_.reset();
      backend_.reset();
    }
  }

  void Abort() {
    if (client_.has_value()) ResetOnClose(client_->fd());
    if (backend_.has_value()) ResetOnClose(backend_->fd());
    client_.reset();
    backend_.reset();
  }

  const ListenerParts parts_;
  const IpAddress client_address_;
  const uint16_t node_port_;
  std::set<IpAddress> tried_;
  absl::Time connect_by_;
  bool connected_ = false;
  std::optional<Reactor::Watch> client_;
  std::optional<Reactor::Watch> backend_;
  TcpPipe up_;
  TcpPipe down_;
};

class TcpListener final : public Listener {
 public:
  TcpListener(const ListenerParts& parts, Fd fd)
      : parts_(parts),
        socket_(parts.reactor, std::move(fd), EPOLLIN, [this](uint32_t) { Accept(); }) {}

  void Configure(uint16_t node_port) override {
    node_port_ = node_port;
    connections_.remove_if([this](const TcpConnection& connection) {
      return !parts_.backends.balancer().Allows(connection.client());
    });
  }

  void Tick(absl::Time now) override {
    for (TcpConnection& connection : connections_) connection.Tick(now);
    connections_.remove_if([](const TcpConnection& connection) { return connection.closed(); });
    if (std::exchange(starved_, false)) Accept();
  }

 private:
  void Accept() {
    for (int accepted = 0; accepted < kReadsPerTurn; ++accepted) {
      SocketAddress peer;
      Fd fd(accept4(socket_.fd(), peer.data(), &peer.size(), SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (!fd.valid()) {
        // Out of descriptors, say. No new edge comes for the clients that wait, so Tick() retries.
        starved_ = errno != EAGAIN;
        return;
      }
      const IpAddress client = peer.endpoint().address;
      if (parts_.backends.balancer().Allows(client)) {
        connections_.emplace_back(parts_, std::move(fd), client, node_port_);
      } else {
        ResetOnClose(fd.get());
      }
    }
    socket_.Again();
  }

  const ListenerParts parts_;
  Reactor::Watch socket_;
  uint16_t node_port_ = 0;
  bool starved_ = false;
  std::list<TcpConnection> connections_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> ListenTcp(const ListenerParts& parts, Fd bound) {
  if (listen(bound.get(), SOMAXCONN) != 0) return absl::ErrnoToStatus(errno, "cannot listen");
  return std::make_unique<TcpListener>(parts, std::move(bound));
}

}  // namespace hawser::local
