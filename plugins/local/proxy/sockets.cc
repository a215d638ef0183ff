#include "plugins/local/proxy/sockets.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"

namespace hawser::local {
namespace {

Fd OpenSocket(Protocol protocol, const IpAddress& address) {
  const int type = protocol == Protocol::kTcp ? SOCK_STREAM : SOCK_DGRAM;
  return Fd(socket(address.is_v4() ? AF_INET : AF_INET6, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void SetSocketOption(int fd, int level, int name, int value) {
  setsockopt(fd, level, name, &value, sizeof(value));
}

}  // namespace

SocketAddress::SocketAddress(const Endpoint& endpoint) {
  const absl::string_view bytes = endpoint.address.bytes();
  if (endpoint.address.is_v4()) {
    sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons(endpoint.port)};
    std::memcpy(&v4.sin_addr, bytes.data(), bytes.size());
    std::memcpy(&storage_, &v4, size_ = sizeof(v4));
  } else {
    sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_port = htons(endpoint.port)};
    std::memcpy(&v6.sin6_addr, bytes.data(), bytes.size());
    std::memcpy(&storage_, &v6, size_ = sizeof(v6));
  }
}

Endpoint SocketAddress::endpoint() const {
  std::array<char, INET6_ADDRSTRLEN> text = {};
  uint16_t port = 0;
  if (storage_.ss_family == AF_INET) {
    const auto* v4 = reinterpret_cast<const sockaddr_in*>(&storage_);
    inet_ntop(AF_INET, &v4->sin_addr, text.data(), text.size());
    port = v4->sin_port;
  } else {
    const auto* v6 = reinterpret_cast<const sockaddr_in6*>(&storage_);
    inet_ntop(AF_INET6, &v6->sin6_addr, text.data(), text.size());
    port = v6->sin6_port;
  }
  return {IpAddress::Parse(text.data()).value_or(IpAddress()), ntohs(port)};
}

absl::StatusOr<Fd> Bind(Protocol protocol, const Endpoint& endpoint) {
  Fd fd = OpenSocket(protocol, endpoint.address);
  if (fd.valid()) {
    SetSocketOption(fd.get(), SOL_SOCKET, SO_REUSEPORT, 1);
    // For UDP this would mean sharing the port with any user's process.
    if (protocol == Protocol::kTcp) SetSocketOption(fd.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    SocketAddress address(endpoint);
    if (bind(fd.get(), address.data(), address.size()) == 0) return fd;
  }
  const int error = errno;
  return absl::ErrnoToStatus(
      error, absl::StrCat("cannot listen on ", ProtocolName(protocol), " port ", endpoint.port,
                          " of ", endpoint.address.ToString()));
}

Fd Connect(Protocol protocol, const Endpoint& endpoint) {
  Fd fd = OpenSocket(protocol, endpoint.address);
  SocketAddress address(endpoint);
  const bool started = fd.valid() && (connect(fd.get(), address.data(), address.size()) == 0 ||
                                      errno == EINPROGRESS);
  return started ? std::move(fd) : Fd();
}

void TuneStream(int fd) {
  SetSocketOption(fd, IPPROTO_TCP, TCP_NODELAY, 1);
  SetSocketOption(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
  SetSocketOption(fd, IPPROTO_TCP, TCP_KEEPIDLE, 60);
}

void ResetOnClose(int fd) {
  const linger now = {.l_onoff = 1, .l_linger = 0};
  setsockopt(fd, SOL_SOCKET, SO_LINGER, &now, sizeof(now));
}

}  // namespace hawser::local
