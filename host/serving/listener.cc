#include "host/serving/listener.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace hawser::serving {
namespace {

template <typename Address>
int Bind(int fd, const Address& address) {
  return bind(fd, reinterpret_cast<const sockaddr*>(&address), sizeof(address));
}

// Returns the socket, or errno negated.
int ListenOnFamily(int family, const host::ServingOptions& options) {
  const int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0) return -errno;
  const int on = 1;
  const int off = 0;
  setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  if (options.permit_port_sharing) setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof(on));
  if (family == AF_INET6) setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));

  const uint16_t port = htons(static_cast<uint16_t>(options.port));
  sockaddr_in v4{.sin_family = AF_INET, .sin_port = port};
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = port};
  const absl::string_view bytes = options.bind_address.bytes();
  std::memcpy(options.bind_address.is_v4() ? static_cast<void*>(&v4.sin_addr) : &v6.sin6_addr,
              bytes.data(), bytes.size());
  if ((family == AF_INET ? Bind(fd, v4) : Bind(fd, v6)) == 0 && listen(fd, SOMAXCONN) == 0) {
    return fd;
  }
  const int error = errno;
  close(fd);
  return -error;
}

}  // namespace

absl::StatusOr<int> Listen(const host::ServingOptions& options) {
  const IpAddress& address = options.bind_address;
  const bool any = address.is_unspecified();
  int fd = ListenOnFamily(address.is_v4() && !any ? AF_INET : AF_INET6, options);
  // The machine may have no IPv6.
  if (any && fd < 0 && fd != -EADDRINUSE) fd = ListenOnFamily(AF_INET, options);
  if (fd >= 0) return fd;
  return absl::FailedPreconditionError(
      absl::StrCat("cannot listen on --bind-address=", address.ToString(),
                   " --secure-port=", options.port, ": ", std::generic_category().message(-fd)));
}

}  // namespace hawser::serving
