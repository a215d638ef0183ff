// HTTP/1.1 over TLS, within limits. Only its source file sees the HTTP library.
#pragma once

#include <openssl/ssl.h>

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "host/serving/messages.h"

namespace hawser::serving {

struct Limits {
  size_t header_bytes = size_t{32} << 10;
  size_t body_bytes = size_t{4} << 10;
  // One more closes the longest-waiting connection of the address that holds the most, so that
  // clients that stall cannot lock a probe out.
  size_t connections = 64;
  // Requests that are running on a worker or waiting for one. Fewer than `connections`.
  size_t slow_requests = 32;
  size_t workers = 3;
  // For the handshake and the first request together, and for each later one from its first byte.
  absl::Duration read_timeout = absl::Seconds(10);
  absl::Duration queue_timeout = absl::Seconds(10);
  absl::Duration write_timeout = absl::Seconds(30);
  absl::Duration idle_timeout = absl::Seconds(90);
};

// Thread-safe.
class Handler {
 public:
  virtual ~Handler() = default;
  // Whether Handle() will answer without waiting for anything. Such a request is handled on the
  // network's thread, however busy the workers are.
  [[nodiscard]] virtual bool IsQuick(const Request& request) const = 0;
  virtual Response Handle(const Request& request) = 0;
};

// Serves until it is destroyed, which waits for the requests that workers have begun.
class HttpsServer {
 public:
  // Takes the listening socket. `context` and `handler` must outlive the server.
  static absl::StatusOr<std::unique_ptr<HttpsServer>> Start(int listener, SSL_CTX* context,
                                                            Handler& handler,
                                                            const Limits& limits = {});
  virtual ~HttpsServer() = default;
};

}  // namespace hawser::serving
