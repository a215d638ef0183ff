// What a Service asks for, in cloud-provider-azure's names.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hawser/cloud/annotations.h"
#include "hawser/cloud/compare.h"
#include "plugins/azure/arm/resource.h"

namespace hawser::azure {

using cloud::StringSet;

inline constexpr const char* kSharedProbe = "cluster-service-shared-health-probe";

struct SecurityRule {
  std::string name;
  bool v6 = false;
  bool deny = false;
  std::string protocol;
  StringSet sources;
  StringSet ports;
};

// What the security group must let in.
struct Access {
  // Traffic arrives at the frontend's address and port. Otherwise, at a Node's and the node port.
  bool floating = true;
  StringSet additional_addresses;
  // For both families, whichever the Service has.
  std::vector<SecurityRule> rules;
  // As from PortKey(). `ports` are those at which traffic arrives.
  StringSet ports;
  StringSet node_ports;
};

// As in "tcp/80". Security rules and load balancer rules both give the same.
std::string PortKey(absl::string_view protocol, absl::string_view port);

struct Rule {
  std::string name;
  // Without references.
  Json properties;
  // Empty if it has none.
  std::string probe;
};

// The part of a Service for one IP family.
struct Family {
  bool v6 = false;
  std::string frontend_name;
  std::string pool_name;
  std::string requested_address;
  // Of one that must exist.
  std::string public_ip_name;
  std::string public_ip_prefix;
  std::string own_public_ip_name;
  std::vector<Rule> rules;
  std::map<std::string, Json> probes;
};

struct PrivateLink {
  bool create = false;
  bool proxy_protocol = false;
  std::string name;
  std::string group;
  std::string subnet;
  int address_count = 1;
  std::vector<std::string> static_addresses;
  StringSet fqdns;
  StringSet visibility;
  StringSet auto_approval;
};

struct Spec {
  // "NAMESPACE/NAME".
  std::string name;
  // The Service owns the frontends, rules and probes whose names start with it.
  std::string prefix;
  bool internal = false;
  // From the annotation alone.
  std::string subnet;
  // Basic only: a VM set, or any.
  std::string vm_set;
  bool any_vm_set = false;
  std::string public_ip_group;
  std::optional<std::string> dns_label;
  Tags public_ip_tags;
  std::optional<cloud::StringMap> ip_tags;
  std::vector<Family> families;
  Access access;
  PrivateLink private_link;
};

// These go on after a mistake, which `reader` remembers: a Service with bad annotations can still
// be deleted. Warnings that are about no one annotation go to `context`.
Spec ParseSpec(const Config& config, const pb::Service& service, cloud::AnnotationReader& reader,
               sdk::CallContext& context);
Access ParseAccess(const pb::Service& service, cloud::AnnotationReader& reader,
                   sdk::CallContext& context);
// Fills in the rules and probes of each family.
void ParseRules(const Config& config, const pb::Service& service, cloud::AnnotationReader& reader,
                sdk::CallContext& context, Spec& spec);

// For the names of a dual-stack Service's resources.
inline const char* FamilySuffix(const Spec& spec, const Family& family) {
  return family.v6 && spec.families.size() > 1 ? "-IPv6" : "";
}
// Azure's longest name of a child, less that suffix.
inline constexpr size_t kMaxStem = 75;

}  // namespace hawser::azure
