#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"

#include "hawser/base/ip.h"
#include "plugins/local/state.h"

namespace hawser::local {

// The free addresses of the pool, during one edit of the state. Not thread-safe.
class AddressPool {
 public:
  AddressPool(const Cidr& range, const State& state);

  // OK if the address is in the pool and free.
  [[nodiscard]] absl::Status CheckFree(const IpAddress& address) const;
  absl::StatusOr<IpAddress> LowestFree();
  void Take(const LoadBalancer& balancer) { users_[balancer.address] = balancer.service; }

  [[nodiscard]] bool is_v4() const { return range_.is_v4(); }

 private:
  // All but a network's own address, and an IPv4 network's broadcast address.
  [[nodiscard]] bool Assignable(const IpAddress& address) const;

  const Cidr range_;
  IpAddress cursor_;  // None below it is free.
  std::map<IpAddress, std::string> users_;
};

}  // namespace hawser::local
