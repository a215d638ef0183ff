#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"

#include "hawser/cloud/keyed_mutex.h"
#include "plugins/openstack/load_balancers/observe.h"

namespace hawser::openstack::lb {

// Serves Services with Octavia. A call makes at most one successful write to it, and then answers
// pending, since the load balancer takes no other until it is ACTIVE again. Thread-safe.
class LoadBalancers {
 public:
  absl::Status Ensure(Client& client, sdk::CallContext& context, const pb::Service& service,
                      const Nodes& nodes, pb::EnsureLoadBalancersResponse& response);
  static absl::Status Get(Client& client, sdk::CallContext& context, const pb::Service& service,
                          pb::GetLoadBalancerResponse& response);
  absl::Status Delete(Client& client, sdk::CallContext& context, const pb::Service& service);

 private:
  // No other call uses the load balancer while this lives.
  struct Held {
    std::optional<cloud::KeyedMutex::Guard> turn;
    // As read under the lock. Nullopt if it is gone.
    std::optional<Balancer> balancer;
  };

  // An empty id holds nothing.
  absl::StatusOr<Held> Hold(Observer& observer, const sdk::CallContext& context,
                            const std::string& id);
  absl::StatusOr<Held> HoldForEnsure(Observer& observer, sdk::CallContext& context,
                                     const Spec& spec);

  // By the load balancer's id, since Services share them.
  cloud::KeyedMutex locks_;
};

}  // namespace hawser::openstack::lb
