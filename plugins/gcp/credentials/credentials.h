// Where the plugin's access tokens come from.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

#include "hawser/cloud/api_client.h"
#include "hawser/cloud/credential_cache.h"
#include "hawser/cloud/environment.h"
#include "plugins/gcp/config/config.h"
#include "plugins/gcp/credentials/metadata.h"

namespace hawser::gcp {

// The operation that posts to `token-url`, which is also its rate limiter's bucket.
inline constexpr char kTokenUrlOperation[] = "tokenUrl.post";

struct Credentials {
  std::shared_ptr<cloud::TokenCache> tokens;
  // For people.
  std::string description;
  // The domain of the APIs that they are good for.
  std::string universe;
};

// Chooses by `token-url`, and checks the key file if there is one. It does not use the network.
absl::StatusOr<Credentials> ChooseCredentials(const Config& config,
                                              const cloud::Environment& environment,
                                              const Metadata& metadata,
                                              std::shared_ptr<cloud::ApiClient> client);

}  // namespace hawser::gcp
