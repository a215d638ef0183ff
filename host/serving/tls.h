#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "host/options/options.h"
#include "host/serving/followed.h"
#include "host/serving/x509.h"

namespace hawser::serving {

// The server's side of TLS, as the flags set it. It must outlive its connections.
class Tls {
 public:
  // An error names the flag.
  static absl::StatusOr<std::unique_ptr<Tls>> Create(const host::ServingOptions& options);

  // Its connections ask for a client certificate, and accept any or none: Access judges it.
  [[nodiscard]] SSL_CTX* context() const { return context_.get(); }

  // Gives new connections the files' present content. For one thread, beside any connections.
  void Reload();

 private:
  using FollowedPair = Followed<KeyPair, PemPair>;
  struct Named {
    std::vector<std::string> names;
    std::unique_ptr<FollowedPair> pair;
  };

  Tls() = default;
  absl::Status LoadDefault(const host::ServingOptions& options);
  [[nodiscard]] std::shared_ptr<const KeyPair> Choose(const std::string& server_name) const;

  std::shared_ptr<SSL_CTX> context_;
  std::unique_ptr<FollowedPair> default_;
  std::vector<Named> named_;
};

}  // namespace hawser::serving
