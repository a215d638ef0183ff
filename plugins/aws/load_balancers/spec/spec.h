// What a Service asks for, checked and typed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"

#include "plugins/aws/load_balancers/api/classic_types.h"
#include "plugins/aws/load_balancers/api/types.h"
#include "plugins/aws/load_balancers/api/v2_types.h"
#include "plugins/aws/load_balancers/spec/names.h"

namespace hawser::aws::lb {

inline constexpr const char* kServiceNameTag = "kubernetes.io/service-name";

enum class Kind : uint8_t { kClassic, kNetwork, kApplication };

// "classic", "network" or "application".
std::string TypeName(Kind kind);

// The same for every kind.
struct CommonSpec {
  Names names;
  Kind kind = Kind::kClassic;
  bool internal = false;
  // Ids and Name tags, in order. Empty means that they are discovered.
  std::vector<std::string> subnets;
  // A Node must have each of these labels; an empty value matches any.
  StringMap node_labels;
  // IPv4 CIDRs. Empty admits nobody.
  StringSet source_ranges;
  // The groups that stand in for the managed one, and those that are attached after it.
  std::vector<std::string> security_groups;
  std::vector<std::string> extra_security_groups;
  StringMap cluster_tags;
  // The Service's own, less any key that the provider sets.
  StringMap additional_tags;
  // Also change what is otherwise set only at creation.
  bool reconcile_drift = false;
  // Whether the backends' security groups are edited, and one that never is.
  bool edit_node_groups = true;
  std::string read_only_group;

  // For a new security group, and for every other new resource.
  [[nodiscard]] StringMap GroupTags() const;
  [[nodiscard]] StringMap Tags() const;
};

namespace classic {

struct Spec : CommonSpec {
  // In the Service's order.
  std::vector<Listener> listeners;
  // Every port of the Service, with a node port or not.
  std::vector<int> open_ports;
  bool proxy_protocol = false;
  std::string ssl_policy;
  HealthCheck health;
  StringMap attributes;
};

}  // namespace classic

namespace v2 {

// One listener and its target group.
struct Port {
  ListenerSettings listener;
  TargetGroupKey key;
  // The Service's ports behind it: two for TCP_UDP.
  StringSet port_names;
};

struct Spec : CommonSpec {
  // It was asked for in a way that cloud-provider-aws never served, so there is nothing to be
  // compatible with: it has a managed group, which is the source of its backends' rules.
  bool native = false;
  bool ip_targets = false;
  // A new load balancer gets security groups, and those of an existing one follow the Service.
  bool wants_groups = false;
  std::vector<Port> ports;
  HealthCheck health;
  // The timeout for a new target group: the annotated one, or one that suits a short interval.
  int creation_timeout = 0;
  StringMap attributes;
  StringMap target_group_attributes;
  // Empty, or one for each subnet.
  std::vector<std::string> allocation_ids;
  std::vector<std::string> private_addresses;
  // A mistake in a value that is read only at creation. It must not stop the updates of a load
  // balancer that has been working in spite of it.
  absl::Status creation_error;
};

}  // namespace v2
}  // namespace hawser::aws::lb
