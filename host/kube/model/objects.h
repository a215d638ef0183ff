// The fields of Kubernetes objects that the host reads, and no others. Two versions of an object
// are equal if these fields are, whatever their resource versions: that is how a heartbeat wakes
// nobody.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

#include "host/kube/model/string_map.h"

namespace hawser::kube {

// Resource versions of one kind of object are increasing integers. Zero is none.
struct ResourceVersion {
  uint64_t value = 0;
  // Always true, so that an object's defaulted == leaves its version out. Compare `value` instead.
  bool operator==(const ResourceVersion& /*other*/) const { return true; }
};

enum class Kind : uint8_t { kNode, kService, kLease, kPod, kPersistentVolume };

// Names one object: not its successor under the same name.
struct ObjectRef {
  Kind kind = Kind::kNode;
  std::string ns;  // Empty for a Node or a PersistentVolume.
  std::string name;
  std::string uid;
  bool operator==(const ObjectRef&) const = default;
};

enum class ConditionStatus : uint8_t { kAbsent, kTrue, kFalse, kUnknown };

struct Condition {
  std::string type;
  ConditionStatus status = ConditionStatus::kAbsent;
  std::string reason;
  std::string message;
  bool operator==(const Condition&) const = default;
};

struct Taint {
  std::string key;
  std::string value;
  std::string effect;
  std::optional<absl::Time> time_added;  // Kept, since a patch rewrites the whole list.
  bool operator==(const Taint&) const = default;
};

struct NodeAddress {
  std::string type;  // "InternalIP", "Hostname" and so on.
  std::string address;
  bool operator==(const NodeAddress&) const = default;
};

struct Node {
  std::string name;
  std::string uid;
  ResourceVersion version;
  absl::Time created;
  StringMap labels;
  // The annotation alpha.kubernetes.io/provided-node-ip, which may be present and empty.
  std::optional<std::string> provided_node_ip;
  std::string provider_id;
  std::vector<std::string> pod_cidrs;
  std::string pod_cidr_claim;  // The annotation hawser/pod-cidr-claim.
  std::vector<Taint> taints;
  std::vector<NodeAddress> addresses;
  std::string network_unavailable_reason;
  ConditionStatus network_unavailable = ConditionStatus::kAbsent;
  ConditionStatus ready = ConditionStatus::kAbsent;
  bool unschedulable = false;
  bool deleting = false;  // It has a deletionTimestamp.

  [[nodiscard]] const std::string& key() const { return name; }
  [[nodiscard]] ObjectRef ref() const { return {Kind::kNode, "", name, uid}; }
  bool operator==(const Node&) const = default;
};

struct ServicePort {
  std::string name;
  std::string protocol;
  int32_t port = 0;
  int32_t node_port = 0;
  std::string target_port;  // A number or a name.
  std::string app_protocol;
  bool operator==(const ServicePort&) const = default;
};

struct IngressPort {
  int32_t port = 0;
  std::string protocol;
  std::string error;
  bool operator==(const IngressPort&) const = default;
};

struct Ingress {
  std::string ip;
  std::string hostname;
  std::string ip_mode;
  std::vector<IngressPort> ports;
  bool operator==(const Ingress&) const = default;
};

struct ServiceSpec {
  std::string type;
  std::string load_balancer_class;
  std::vector<ServicePort> ports;
  std::vector<std::string> ip_families;
  std::string external_traffic_policy;
  int32_t health_check_node_port = 0;
  std::string session_affinity;
  int32_t session_affinity_timeout_seconds = 0;
  std::string load_balancer_ip;
  std::vector<std::string> load_balancer_source_ranges;
  std::vector<std::string> external_ips;
  std::vector<std::string> cluster_ips;
  bool operator==(const ServiceSpec&) const = default;
};

struct Service {
  std::string ns;
  std::string name;
  std::string uid;
  ResourceVersion version;
  StringMap labels;
  StringMap annotations;  // Without kubectl.kubernetes.io/last-applied-configuration.
  std::vector<std::string> finalizers;
  ServiceSpec spec;
  std::vector<Ingress> ingress;
  std::vector<Condition> conditions;
  bool deleting = false;

  [[nodiscard]] std::string key() const { return absl::StrCat(ns, "/", name); }
  [[nodiscard]] ObjectRef ref() const { return {Kind::kService, ns, name, uid}; }
  bool operator==(const Service&) const = default;
};

struct EndpointSlice {
  struct Port {
    std::string name;
    int32_t port = 0;
    bool operator==(const Port&) const = default;
  };
  struct Endpoint {
    std::string address;  // The first; Kubernetes defines no meaning for the others.
    std::string node_name;
    std::string zone;
    std::string pod_name;
    bool ready = true;  // These three have the API's defaults for an absent value.
    bool serving = true;
    bool terminating = false;
    bool operator==(const Endpoint&) const = default;
  };

  std::string ns;
  std::string name;
  std::string uid;
  ResourceVersion version;
  std::string service_name;  // The label kubernetes.io/service-name.
  std::string address_type;  // "IPv4", "IPv6" or "FQDN".
  std::vector<Port> ports;
  std::vector<Endpoint> endpoints;

  [[nodiscard]] std::string key() const { return absl::StrCat(ns, "/", name); }
  bool operator==(const EndpointSlice&) const = default;
};

struct Pod {
  std::string ns;
  std::string name;
  std::string uid;
  ResourceVersion version;
  // One for each of spec.readinessGates: the condition of its type, kAbsent if there is none.
  std::vector<Condition> readiness_gates;
  bool containers_ready = false;

  [[nodiscard]] std::string key() const { return absl::StrCat(ns, "/", name); }
  [[nodiscard]] ObjectRef ref() const { return {Kind::kPod, ns, name, uid}; }
  bool operator==(const Pod&) const = default;
};

struct PersistentVolume {
  std::string name;
  std::string uid;
  ResourceVersion version;
  StringMap labels;
  // The field of its spec that names a disk, such as "csi". Empty for a source that is in no
  // cloud's zone, such as a host path.
  std::string source;
  std::string csi_driver;
  std::string disk_id;
  bool has_node_affinity = false;
  bool deleting = false;

  [[nodiscard]] const std::string& key() const { return name; }
  [[nodiscard]] ObjectRef ref() const { return {Kind::kPersistentVolume, "", name, uid}; }
  bool operator==(const PersistentVolume&) const = default;
};

}  // namespace hawser::kube
