// Chooses a load balancer's subnets. Pure.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "plugins/aws/load_balancers/api/types.h"

namespace hawser::aws::lb {

struct Topology {
  std::vector<Subnet> subnets;
  std::vector<RouteTable> route_tables;
  // Local Zones, Wavelength Zones and the like.
  StringSet special_zones;
  // The one to use when every subnet belongs to some other cluster.
  std::string fallback_subnet;
};

// One subnet in each zone, in the order of the zones' names; only public ones unless `internal`.
// Finding none is an error.
absl::StatusOr<std::vector<std::string>> DiscoverSubnets(const Topology& topology, bool internal);

// The ids for `entries`, which are ids or Name tags, in their order. Each must match one subnet.
absl::StatusOr<std::vector<std::string>> ResolveSubnets(const std::vector<Subnet>& subnets,
                                                        const std::vector<std::string>& entries);

// Null if there is none.
const Subnet* FindSubnet(const std::vector<Subnet>& subnets, const std::string& id);

}  // namespace hawser::aws::lb
