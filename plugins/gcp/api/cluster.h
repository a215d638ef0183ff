#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/shared_cache.h"
#include "plugins/gcp/api/compute.h"
#include "plugins/gcp/config/config.h"
#include "plugins/gcp/config/flags.h"

namespace hawser::gcp {

// The subnet in which the cluster's internal addresses lie.
struct HomeSubnet {
  // Without a name on a legacy network, and on a custom one if the config names no subnet.
  Link link;
  bool legacy_network = false;
};

// Where the cluster is, with nothing left to a default. Thread-safe.
struct Cluster {
  [[nodiscard]] Link Regional(std::string collection, std::string name = "") const;
  [[nodiscard]] Link Zonal(absl::string_view place, std::string collection,
                           std::string name = "") const;
  // In the network's project and the cluster's region.
  [[nodiscard]] Link Subnet(std::string name) const;
  [[nodiscard]] bool shared_vpc() const { return network.project != project; }

  // These ask the API, and remember an answer but never a failure.

  absl::StatusOr<std::vector<std::string>> RegionZones(const sdk::CallContext& context) const;
  // Where to look for what comes without a zone.
  absl::StatusOr<std::vector<std::string>> ManagedZones(const sdk::CallContext& context) const;
  absl::StatusOr<HomeSubnet> Home(const sdk::CallContext& context) const;

  Config config;
  Flags flags;
  Compute compute;
  std::string project;
  std::string zone;
  std::string region;
  Link network;

  struct Memory {
    cloud::SharedValue<std::vector<std::string>> zones{absl::Minutes(10)};
    cloud::SharedValue<HomeSubnet> home;
  };
  std::shared_ptr<Memory> memory = std::make_shared<Memory>();
};

}  // namespace hawser::gcp
