#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace hawser::azure {

struct ClientCertificate {
  std::string der;
  std::string private_key_pem;
};

// Reads PEM or PKCS#12. Of several certificates, it takes the one that the key belongs to.
absl::StatusOr<ClientCertificate> ReadClientCertificate(const std::string& path,
                                                        const std::string& password);

}  // namespace hawser::azure
