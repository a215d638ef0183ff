#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

#include "hawser/cloud/environment.h"
#include "hawser/cloud/shared_cache.h"
#include "plugins/gcp/api/cluster.h"
#include "plugins/gcp/credentials/credentials.h"

namespace hawser::gcp {

// One version of the config, and the cluster that it leads to. Thread-safe.
class Session {
 public:
  // It does not use the network.
  static absl::StatusOr<std::shared_ptr<Session>> Create(Config config, Flags flags,
                                                         const cloud::Environment& environment);
  Session(Config config, Flags flags, Metadata metadata, Credentials credentials,
          std::shared_ptr<cloud::ApiClient> client);

  [[nodiscard]] const Config& config() const { return config_; }
  // The config, and in comments where the credentials come from and where requests go.
  [[nodiscard]] std::string Settings() const;

  // The first call that succeeds asks Google for what the config leaves out.
  absl::StatusOr<std::shared_ptr<const Cluster>> GetCluster(const sdk::CallContext& context);

 private:
  [[nodiscard]] std::string Endpoint() const;
  [[nodiscard]] absl::StatusOr<Cluster> Discover(const sdk::CallContext& context) const;

  const Config config_;
  const Flags flags_;
  const Metadata metadata_;
  const Credentials credentials_;
  const Compute compute_;
  cloud::SharedValue<Cluster> cluster_;
};

}  // namespace hawser::gcp
