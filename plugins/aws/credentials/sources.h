// Fetching credentials.
#pragma once

#include <memory>

#include "hawser/cloud/api_client.h"
#include "hawser/cloud/environment.h"
#include "plugins/aws/config/config.h"
#include "plugins/aws/config/endpoints.h"
#include "plugins/aws/credentials/recipe.h"
#include "plugins/aws/query/credentials.h"

namespace hawser::aws {

// The process's ways out. They outlive a reload of the config, and so does a pause for throttling.
struct Network {
  cloud::Environment environment;
  // For AWS's APIs, through the proxy if there is one.
  std::shared_ptr<cloud::ApiClient> api;
  // For the metadata service and the container endpoint, never through a proxy.
  std::shared_ptr<cloud::ApiClient> local;
};

// The recipe's credentials, with the config's RoleARN assumed on top. Nothing is fetched until they
// are first asked for.
std::shared_ptr<CredentialSource> MakeCredentialSource(const Recipe& recipe, const Config& config,
                                                       const Endpoint& sts, const Network& network);

}  // namespace hawser::aws
