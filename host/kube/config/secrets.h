// Credentials as they are kept in files, checked before use so that a fault is named at its source.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hawser::kube {

// Fails unless `pem` holds a certificate.
absl::Status CheckCertificate(absl::string_view pem);

// Fails unless `key` is an unencrypted private key that belongs to the first certificate.
absl::Status CheckKeyPair(absl::string_view certificate, absl::string_view key);

// Trims a token and registers it as a secret. Fails if it is empty or does not fit in a header.
absl::StatusOr<std::string> CleanToken(absl::string_view text);

// These errors name the file.
absl::StatusOr<std::string> ReadSecretFile(const std::string& path);
absl::StatusOr<std::string> ReadTokenFile(const std::string& path);

}  // namespace hawser::kube
