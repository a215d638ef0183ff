// What the cloud holds.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "hawser/cloud/compare.h"
#include "plugins/tencent/api/cluster.h"
#include "plugins/tencent/load_balancers/spec.h"

namespace hawser::tencent::lb {

// Not TKE's own tags, since TKE deletes what carries those.
inline constexpr const char* kServiceTag = "k8s-service-uid";
inline constexpr const char* kClusterTag = "k8s-cluster-id";

// Upstream's listeners have neither of these, so they tell our settings from an operator's.
inline constexpr const char* kHealthCheckDomain = "kube-proxy.local";
inline constexpr const char* kAffinityName = "k8s-client-ip";

struct Balancer {
  std::string id;
  bool classic = false;
  bool internal = false;
  bool creating = false;
  // Suspended, as for arrears.
  bool isolated = false;
  bool delete_protected = false;
  std::optional<absl::Time> created;
  std::string vpc_id;
  std::vector<std::string> addresses;
  std::string domain;
  cloud::StringMap tags;

  [[nodiscard]] bool adopted() const { return !tags.contains(kServiceTag); }
};

struct Target {
  // One of the two is set.
  std::string instance_id;
  std::string address;
  // Zero on a classic load balancer.
  int port = 0;

  auto operator<=>(const Target&) const = default;
};

struct Listener {
  std::string id;
  std::string name;
  // The cloud's, such as "HTTPS".
  std::string protocol;
  // Set if it has the health check that we give to the traffic policy Local.
  int health_check_port = 0;
  int session_seconds = 0;
  // Only a classic listener has one.
  int instance_port = 0;
  std::set<Target> targets;
};

struct Observed {
  std::map<Port, Listener> listeners;
  // A classic load balancer has one list for all its listeners.
  std::set<Target> classic_targets;
};

// All that match the parameters of DescribeLoadBalancers.
absl::StatusOr<std::vector<Balancer>> QueryBalancers(const Cluster& cluster,
                                                     const sdk::CallContext& context, Json params);
// Unset if it does not exist.
absl::StatusOr<std::optional<Balancer>> BalancerById(const Cluster& cluster,
                                                     const sdk::CallContext& context,
                                                     const std::string& id);

absl::StatusOr<Observed> Observe(const Cluster& cluster, const sdk::CallContext& context,
                                 const Balancer& balancer);

// Whether the cloud itself said that there is no such load balancer.
bool IsBalancerGone(const absl::Status& status);

}  // namespace hawser::tencent::lb
