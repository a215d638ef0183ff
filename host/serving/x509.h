// Certificates and keys, over OpenSSL. Once made they never change, and any thread may use them.
#pragma once

#include <openssl/ssl.h>
#include <openssl/x509.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hawser::serving {

// OpenSSL's reason for this thread's last failure. Its error queue is emptied.
std::string TakeOpenSslError();

// One certificate or more: a chain that starts at its subject, or a set of authorities.
class Certificates {
 public:
  static absl::StatusOr<std::shared_ptr<const Certificates>> FromPem(absl::string_view pem);
  // What the client of a server's connection presented, or null.
  static std::shared_ptr<const Certificates> FromClient(const SSL* connection);

  // Whether this chain is now valid for a TLS client, by any of `authorities`.
  absl::Status VerifyClient(const Certificates& authorities) const;

  // Of the first certificate.
  [[nodiscard]] std::string common_name() const;
  [[nodiscard]] std::vector<std::string> organizations() const;
  [[nodiscard]] std::vector<std::string> dns_names() const;

 private:
  friend class KeyPair;
  Certificates() = default;

  std::shared_ptr<X509> first_;
  std::shared_ptr<STACK_OF(X509)> rest_;
};

struct PemPair {
  std::string certificate;
  std::string key;
  bool operator==(const PemPair&) const = default;
};

// A server's chain, and the key that matches it.
class KeyPair {
 public:
  static absl::StatusOr<std::shared_ptr<const KeyPair>> FromPem(const PemPair& pem);

  // Makes `connection` present it.
  [[nodiscard]] bool Use(SSL* connection) const;
  [[nodiscard]] const Certificates& chain() const { return *chain_; }

 private:
  KeyPair() = default;

  std::shared_ptr<const Certificates> chain_;
  std::shared_ptr<EVP_PKEY> key_;
};

enum class KeyType : uint8_t { kEcdsa, kRsa };

// A server certificate that is valid for a year from an hour ago. `alternative_names` is written as
// for OpenSSL: "DNS:localhost,IP:127.0.0.1".
absl::StatusOr<PemPair> MakeSelfSigned(const std::string& alternative_names, KeyType type);

}  // namespace hawser::serving
