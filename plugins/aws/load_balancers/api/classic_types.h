// A Classic ELB, and the writes that change one.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "plugins/aws/load_balancers/api/types.h"

namespace hawser::aws::lb::classic {

// Attributes are kept flat, under their paths in the API.
inline constexpr const char* kAccessLogEnabled = "AccessLog.Enabled";
inline constexpr const char* kAccessLogBucket = "AccessLog.S3BucketName";
inline constexpr const char* kAccessLogPrefix = "AccessLog.S3BucketPrefix";
inline constexpr const char* kAccessLogInterval = "AccessLog.EmitInterval";
inline constexpr const char* kDrainingEnabled = "ConnectionDraining.Enabled";
inline constexpr const char* kDrainingTimeout = "ConnectionDraining.Timeout";
inline constexpr const char* kIdleTimeout = "ConnectionSettings.IdleTimeout";
inline constexpr const char* kCrossZoneEnabled = "CrossZoneLoadBalancing.Enabled";

// Those of a load balancer that the API has just created.
inline StringMap DefaultAttributes() {
  return {{kAccessLogEnabled, "false"},
          {kDrainingEnabled, "false"},
          {kIdleTimeout, "60"},
          {kCrossZoneEnabled, "false"}};
}

struct Listener {
  int port = 0;
  // In upper case, like `instance_protocol`.
  std::string protocol;
  int instance_port = 0;
  std::string instance_protocol;
  std::string certificate;

  bool operator==(const Listener&) const = default;
};

struct HealthCheck {
  // "TCP:30080" or "HTTP:10256/healthz".
  std::string target;
  int interval = 0;
  int timeout = 0;
  int healthy_threshold = 0;
  int unhealthy_threshold = 0;

  bool operator==(const HealthCheck&) const = default;
};

struct Balancer {
  std::string name;
  std::string dns_name;
  bool internal = false;
  StringSet subnets;
  StringSet groups;
  StringSet instances;
  HealthCheck health;
  // These two are by listener port.
  std::map<int, Listener> listeners;
  std::map<int, StringSet> listener_policies;
  // By instance port.
  std::map<int, StringSet> backend_policies;
  // All that are defined, in use or not.
  StringSet policies;
};

struct Create {
  bool internal = false;
  std::vector<Listener> listeners;
  std::vector<std::string> subnets;
  std::vector<std::string> groups;
  StringMap tags;
};
struct Delete {};
struct AttachSubnets {
  StringSet subnets;
};
struct DetachSubnets {
  StringSet subnets;
};
struct SetGroups {
  std::vector<std::string> groups;
};
struct CreateListener {
  Listener listener;
};
struct DeleteListener {
  int port = 0;
};
struct SetCertificate {
  int port = 0;
  std::string certificate;
};
// A policy with one attribute.
struct CreatePolicy {
  std::string name;
  std::string type;
  std::string attribute;
  std::string value;
};
struct SetListenerPolicies {
  int port = 0;
  StringSet policies;
};
struct SetBackendPolicies {
  int instance_port = 0;
  StringSet policies;
};
struct SetAttributes {
  StringMap attributes;
};
struct SetHealthCheck {
  HealthCheck health;
};
struct AddTags {
  StringMap tags;
};
struct RemoveTags {
  StringSet keys;
};
struct Register {
  StringSet instances;
};
struct Deregister {
  StringSet instances;
};

using Operation = std::variant<Create, Delete, AttachSubnets, DetachSubnets, SetGroups,
                               CreateListener, DeleteListener, SetCertificate, CreatePolicy,
                               SetListenerPolicies, SetBackendPolicies, SetAttributes,
                               SetHealthCheck, AddTags, RemoveTags, Register, Deregister>;

}  // namespace hawser::aws::lb::classic
