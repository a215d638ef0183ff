#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#include "hawser/cloud/shared_cache.h"
#include "hawser/server/call_context.h"
#include "plugins/aws/api/cluster.h"
#include "plugins/aws/config/config.h"
#include "plugins/aws/credentials/recipe.h"
#include "plugins/aws/credentials/sources.h"

namespace hawser::aws {

// One version of the config, and the cluster that it leads to. Thread-safe.
class Session {
 public:
  // Fails if the region or the VPC can be learnt nowhere. It does not use the network.
  static absl::StatusOr<std::shared_ptr<Session>> Create(Config config, Recipe recipe,
                                                         Network network);
  Session(Config config, Recipe recipe, Network network);

  [[nodiscard]] const Config& config() const { return config_; }
  // The config, and in comments where the credentials come from and where requests go.
  [[nodiscard]] std::string Settings() const;

  // The first call that succeeds asks AWS for what the config leaves out.
  absl::StatusOr<std::shared_ptr<const Cluster>> GetCluster(const sdk::CallContext& context);

 private:
  [[nodiscard]] absl::StatusOr<Cluster> Discover(const sdk::CallContext& context) const;

  const Config config_;
  const Recipe recipe_;
  const Network network_;
  cloud::SharedValue<Cluster> cluster_;
};

}  // namespace hawser::aws
