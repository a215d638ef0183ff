// An NLB or ALB, and the writes that change one. Writes name a target group by its name, since a
// plan is made before the group has an ARN.
#pragma once

#include <compare>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "plugins/aws/load_balancers/api/types.h"
#include "plugins/aws/load_balancers/spec/names.h"

namespace hawser::aws::lb::v2 {

inline constexpr const char* kAccessLogEnabled = "access_logs.s3.enabled";
inline constexpr const char* kAccessLogBucket = "access_logs.s3.bucket";
inline constexpr const char* kAccessLogPrefix = "access_logs.s3.prefix";
inline constexpr const char* kCrossZoneEnabled = "load_balancing.cross_zone.enabled";
inline constexpr const char* kIdleTimeout = "idle_timeout.timeout_seconds";
inline constexpr const char* kDeletionProtection = "deletion_protection.enabled";
inline constexpr const char* kPreserveClientIp = "preserve_client_ip.enabled";
inline constexpr const char* kProxyProtocol = "proxy_protocol_v2.enabled";

// Those of a new load balancer. An attribute that AWS does not report has this value too.
inline StringMap DefaultAttributes() {
  return {{kAccessLogEnabled, "false"}, {kCrossZoneEnabled, "false"}, {kIdleTimeout, "60"}};
}

struct SubnetMapping {
  std::string subnet;
  std::string allocation_id;
  std::string private_address;

  bool operator==(const SubnetMapping&) const = default;
};

struct Balancer {
  std::string name;
  std::string arn;
  // "network" or "application".
  std::string type;
  std::string dns_name;
  std::string state;
  std::string state_reason;
  bool internal = false;
  std::vector<SubnetMapping> subnets;
  StringSet groups;
};

struct ListenerSettings {
  int port = 0;
  std::string protocol;
  std::string certificate;
  // Empty leaves the choice to AWS.
  std::string ssl_policy;

  bool operator==(const ListenerSettings&) const = default;
};

struct Listener {
  std::string arn;
  ListenerSettings settings;
  // The ARNs that its default action forwards to.
  std::vector<std::string> target_groups;
};

// The part of a health check that changes in place; TargetGroupKey has the rest.
struct HealthCheck {
  // Zero is the port that gets the traffic.
  int port = 0;
  // Empty for TCP.
  std::string path;
  // Zero leaves the choice to AWS.
  int timeout = 0;
  int healthy_threshold = 0;
  int unhealthy_threshold = 0;

  bool operator==(const HealthCheck&) const = default;
};

struct TargetGroup {
  [[nodiscard]] int probed_port() const { return health.port == 0 ? key.port : health.port; }

  std::string name;
  std::string arn;
  std::string vpc_id;
  TargetGroupKey key;
  HealthCheck health;
  // The names of the load balancers that use it.
  StringSet balancers;
};

struct Target {
  // An instance id or an address.
  std::string id;
  int port = 0;

  auto operator<=>(const Target&) const = default;
};
using Targets = std::set<Target>;

struct Create {
  std::string type;
  bool internal = false;
  std::vector<SubnetMapping> subnets;
  std::vector<std::string> groups;
  StringMap tags;
};
struct Delete {};
struct SetSubnets {
  std::vector<SubnetMapping> subnets;
};
struct SetGroups {
  std::vector<std::string> groups;
};
struct SetAttributes {
  StringMap attributes;
};
struct CreateListener {
  ListenerSettings settings;
  std::string target_group;
  StringMap tags;
};
struct ModifyListener {
  std::string arn;
  ListenerSettings settings;
  std::string target_group;
};
struct DeleteListener {
  std::string arn;
};
struct CreateTargetGroup {
  std::string target_group;
  TargetGroupKey key;
  HealthCheck health;
  StringMap tags;
};
struct SetHealthCheck {
  std::string target_group;
  TargetGroupKey key;
  HealthCheck health;
};
struct SetTargetGroupAttributes {
  std::string target_group;
  StringMap attributes;
};
struct DeleteTargetGroup {
  std::string target_group;
};
struct Register {
  std::string target_group;
  Targets targets;
};
struct Deregister {
  std::string target_group;
  Targets targets;
};
struct AddTags {
  std::string arn;
  StringMap tags;
};
struct RemoveTags {
  std::string arn;
  StringSet keys;
};

using Operation = std::variant<Create, Delete, SetSubnets, SetGroups, SetAttributes, CreateListener,
                               ModifyListener, DeleteListener, CreateTargetGroup, SetHealthCheck,
                               SetTargetGroupAttributes, DeleteTargetGroup, Register, Deregister,
                               AddTags, RemoveTags>;

}  // namespace hawser::aws::lb::v2
