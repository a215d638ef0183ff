#pragma once

#include <map>
#include <optional>
#include <set>

#include "absl/time/time.h"

#include "plugins/local/proxy/health_check.h"
#include "plugins/local/state.h"

namespace hawser::local {

// Chooses among the backends of one load balancer.
class BackendSet {
 public:
  BackendSet(Reactor& reactor, const ProxyTiming& timing) : reactor_(reactor), timing_(timing) {}

  // What is known about the backends that stay is kept.
  void Configure(LoadBalancerPtr balancer);
  void Tick(absl::Time now);

  // Where to send a client, leaving out those in `tried`, to which the choice is added. Nodes that
  // have yet to answer a health check come after those that passed it.
  std::optional<IpAddress> Pick(const IpAddress& client, uint16_t node_port,
                                std::set<IpAddress>& tried);
  // Whether it is a backend, and has not failed its health check.
  [[nodiscard]] bool Usable(const IpAddress& address) const;
  // REQUIRES: Configure() was called.
  [[nodiscard]] const LoadBalancer& balancer() const { return *balancer_; }

 private:
  struct Affinity {
    IpAddress backend;
    absl::Time expiry;
  };

  [[nodiscard]] Health HealthOf(const IpAddress& address) const;
  std::optional<IpAddress> Choose(const IpAddress& client, const std::set<IpAddress>& tried);

  Reactor& reactor_;
  const ProxyTiming& timing_;
  LoadBalancerPtr balancer_;
  size_t next_ = 0;
  std::map<IpAddress, HealthCheck> checks_;
  std::map<IpAddress, Affinity> affinity_;  // By client.
};

}  // namespace hawser::local
