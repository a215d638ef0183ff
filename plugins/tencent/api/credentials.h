#pragma once

#include <memory>

#include "hawser/cloud/api_client.h"
#include "plugins/tencent/api/client.h"
#include "plugins/tencent/api/config.h"

namespace hawser::tencent {

struct Network {
  std::shared_ptr<cloud::ApiClient> api;
  // Uses no proxy.
  std::shared_ptr<cloud::ApiClient> metadata;
};

// The config's static key, its web identity or the instance's role. Nothing is fetched until a call
// needs it.
std::shared_ptr<KeySource> MakeKeySource(const Config& config, const Network& network);

}  // namespace hawser::tencent
