// The JSON file of Application Default Credentials.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/http/transport.h"

namespace hawser::gcp {

inline constexpr char kDefaultUniverse[] = "googleapis.com";

struct ServiceAccountKey {
  std::string email;
  std::string key_id;
  std::string private_key;
};

struct AuthorizedUser {
  std::string client_id;
  std::string client_secret;
  std::string refresh_token;
};

// Workload identity federation. The subject token is in `file`, or else at `url`.
struct ExternalAccount {
  std::string audience;
  std::string subject_token_type;
  std::string file;
  std::string url;
  http::Headers headers;
  // The member of a JSON document that holds it; empty if it is plain text.
  std::string json_field;
};

struct Impersonation {
  std::string url;
  std::vector<std::string> delegates;
  int64_t lifetime_seconds = 3600;
};

struct KeyFile {
  std::string type;
  std::string universe;
  std::string token_url;
  std::variant<ServiceAccountKey, AuthorizedUser, ExternalAccount> identity;
  // In order: each is asked with the token of the one before.
  std::vector<Impersonation> impersonations;
};

// Registers the file's secrets. An error names the file and the member, and quotes no secret.
absl::StatusOr<KeyFile> ReadKeyFile(const std::string& path);

}  // namespace hawser::gcp
