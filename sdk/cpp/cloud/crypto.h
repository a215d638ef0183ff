// What request signers and resource names need, on OpenSSL. Results are raw bytes: pass them to
// Hex(), absl::Base64Escape() or absl::WebSafeBase64Escape().
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hawser::cloud {

std::string Sha256(absl::string_view data);
std::string HmacSha256(absl::string_view key, absl::string_view data);

// Only for names and signature schemes that a cloud has fixed.
std::string Md5(absl::string_view data);
std::string Sha1(absl::string_view data);
std::string HmacSha1(absl::string_view key, absl::string_view data);

// RSASSA-PKCS1-v1_5 with SHA-256, which JWTs call RS256. The PEM may hold certificates too; a key
// that is encrypted or not RSA is InvalidArgument.
absl::StatusOr<std::string> SignRsaSha256(absl::string_view private_key_pem,
                                          absl::string_view data);

// In lower case.
std::string Hex(absl::string_view bytes);

// Version 4, for nonces and idempotency tokens.
std::string RandomUuid();

}  // namespace hawser::cloud
