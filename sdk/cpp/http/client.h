#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "hawser/http/transport.h"

namespace hawser::http {

// TLS 1.2 or later. Each item is PEM, in memory or in a file; memory wins. New connections read the
// files again, `ca_file` at most once a minute.
struct TlsOptions {
  // The only authorities to trust. With neither: SSL_CERT_FILE, SSL_CERT_DIR or the system's.
  std::string ca_pem;
  std::string ca_file;
  std::string certificate_pem;
  std::string certificate_file;
  std::string key_pem;
  std::string key_file;
  std::string server_name;  // For SNI and verification, in place of the URL's host.
  bool insecure = false;    // Verifies nothing.

  bool operator==(const TlsOptions&) const = default;
};

struct ProxyOptions {
  enum class Mode : uint8_t {
    // HTTPS_PROXY, HTTP_PROXY and NO_PROXY, as they are when the client is made. See proxy.h.
    kEnvironment,
    kNone,
    kExplicit,  // `url`, for every request.
  };
  Mode mode = Mode::kEnvironment;
  std::string url;  // http, https or socks5.
};

struct ClientOptions {
  TlsOptions tls;
  ProxyOptions proxy;
  // Requests under way at once, streamed ones apart. The rest wait their turn.
  int max_connections = 16;
  // For the name look-up, TCP, the proxy and TLS together.
  absl::Duration connect_timeout = absl::Seconds(10);
};

// A pool of HTTP/1.1 connections, served by one thread of its own. Thread-safe. Destroying it ends
// the requests that are left with Cancelled; do not destroy it from one of its callbacks.
class Client : public Transport {
 public:
  // Fails for a malformed proxy URL or server name. It does not touch the network.
  static absl::StatusOr<std::unique_ptr<Client>> Create(ClientOptions options = {});

  // Applies to later requests, on new connections.
  virtual void SetTls(TlsOptions tls) = 0;
};

}  // namespace hawser::http
