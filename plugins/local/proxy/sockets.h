// The socket calls of the proxy. Every socket is non-blocking.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <compare>
#include <cstdint>

#include "absl/status/statusor.h"

#include "hawser/base/ip.h"
#include "plugins/local/fd.h"
#include "plugins/local/state.h"

namespace hawser::local {

struct Endpoint {
  IpAddress address;
  uint16_t port = 0;
  auto operator<=>(const Endpoint&) const = default;
};

// An Endpoint as the kernel takes and gives it.
class SocketAddress {
 public:
  SocketAddress() = default;
  explicit SocketAddress(const Endpoint& endpoint);

  [[nodiscard]] Endpoint endpoint() const;
  sockaddr* data() { return reinterpret_cast<sockaddr*>(&storage_); }
  socklen_t& size() { return size_; }

 private:
  sockaddr_storage storage_ = {};
  socklen_t size_ = sizeof(storage_);
};

// Other replicas may bind the same endpoint. A TCP socket does not listen yet.
absl::StatusOr<Fd> Bind(Protocol protocol, const Endpoint& endpoint);
// Starts to connect. Not valid if that failed at once.
Fd Connect(Protocol protocol, const Endpoint& endpoint);

// For a TCP socket that carries a client's bytes: no delay, and a dead peer is noticed.
void TuneStream(int fd);
// Makes the close send a reset, so that the peer does not take a failure for a clean end.
void ResetOnClose(int fd);

}  // namespace hawser::local
