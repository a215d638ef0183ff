// Access tokens for Azure Resource Manager.
#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"

#include "hawser/cloud/api_client.h"
#include "hawser/cloud/credential_cache.h"
#include "plugins/azure/config/config.h"

namespace hawser::azure {

// Whether the identity's file can be used. It does not touch the network.
absl::Status CheckIdentityFile(const Identity& identity);

// The identity's tokens in `tenant`. For a managed identity, `client` must use no proxy.
std::shared_ptr<cloud::TokenCache> MakeTokens(std::shared_ptr<cloud::ApiClient> client,
                                              const Identity& identity, const Endpoints& endpoints,
                                              const std::string& tenant);

}  // namespace hawser::azure
