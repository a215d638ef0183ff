#pragma once

#include <string>

#include "hawser/cloud/credential_cache.h"

namespace hawser::aws {

struct Credentials {
  std::string access_key_id;
  std::string secret_access_key;
  // Empty for long-lived keys.
  std::string token;

  bool operator==(const Credentials&) const = default;
};

using CredentialSource = cloud::CredentialCache<Credentials>;

}  // namespace hawser::aws
