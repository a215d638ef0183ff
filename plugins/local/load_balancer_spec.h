// From a Service to the load balancer that it needs, and from two of those to a change. All pure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/cloudprovider/v1/load_balancers.pb.h"
#include "hawser/server/result.h"
#include "plugins/local/state.h"

namespace hawser::local {

struct BalancerSpec {
  // Without its address and backends.
  LoadBalancer balancer;
  // spec.loadBalancerIP.
  std::optional<IpAddress> required_address;
  // From the status: a load balancer that was lost comes back there if it can.
  std::optional<IpAddress> former_address;
};

// `pool_is_v4` gives the only IP family that can be served.
absl::StatusOr<BalancerSpec> ParseService(const pb::Service& service, bool pool_is_v4);

// The Nodes of one request, as backends.
class BackendNodes {
 public:
  BackendNodes(const pb::EnsureLoadBalancersRequest& request, bool prefer_v4);

  // Takes over an equal list from the state, if it has one, so that there is no second copy.
  void ShareWith(const State& state);

  // Undecided Nodes are in it only if they are in `present`.
  [[nodiscard]] Backends For(const Backends& present) const;

 private:
  Backends decided_;
  std::vector<std::string> undecided_;  // Sorted.
};

// The change that turns one into the other. Either may be null, but not both.
pb::Change DescribeChange(const LoadBalancer* from, const LoadBalancer* to);

pb::Ingress IngressOf(const LoadBalancer& balancer);

}  // namespace hawser::local
