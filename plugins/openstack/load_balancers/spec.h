// What a Service asks for, whatever the cloud has.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

#include "hawser/cloud/annotations.h"
#include "hawser/cloud/compare.h"
#include "plugins/openstack/config/config.h"

namespace hawser::openstack::lb {

// Starts the name of a load balancer, and the tag of each Service that uses it.
inline constexpr absl::string_view kServicePrefix = "kube_service_";
// Starts the description of a floating IP that was made for a Service.
inline constexpr absl::string_view kFloatingIpMark = "Floating IP for Kubernetes external service";

// To the 255 bytes that OpenStack keeps.
inline std::string Cut(const std::string& name) { return name.substr(0, 255); }

// All but `uid_tag` are cloud-provider-openstack's.
struct Names {
  // Also the Service's tag.
  std::string balancer;
  std::string legacy;
  // "_NAMESPACE_NAME", with which `balancer` ends.
  std::string suffix;
  std::string description;
  std::string floating_ip_description;
  std::string group;
  std::string group_description;
  // On the load balancers that this plugin creates.
  std::string uid_tag;
};
inline constexpr absl::string_view kUidTagPrefix = "hawser_uid_";

struct PortSpec {
  // The Service's.
  std::string protocol;
  int port = 0;
  int node_port = 0;
  std::string listener_protocol;
  std::string pool_protocol;
};

struct Spec {
  Names names;
  std::vector<PortSpec> ports;
  bool ipv4 = true;
  bool internal = false;
  // spec.loadBalancerIP, canonical.
  std::string requested_address;

  std::string balancer_id;
  std::string recorded_address;
  bool has_ingress = false;
  // The recorded address, and those of the status.
  cloud::StringSet known_addresses;

  Placement placement;
  std::string port_id;
  std::string flavor_id;
  std::string availability_zone;
  bool keep_floating_ip = false;

  // Of the Service's family.
  cloud::StringSet source_ranges;
  bool restricted = false;
  int connection_limit = -1;
  // By Octavia's names.
  std::map<std::string, int> timeouts;
  bool forwarded_for = false;
  std::string tls_reference;
  bool proxy_protocol = false;
  std::string method;
  bool affinity = false;

  // The annotation.
  std::optional<bool> enable_monitor;
  MonitorTiming monitor;
  // Zero unless the traffic policy is Local.
  int health_port = 0;

  // An empty value asks only for the key.
  cloud::StringMap node_selector;
  std::string hostname;
};

// Mistakes go to `reader`. The result is still good for finding and deleting the load balancer.
Spec ParseService(const BalancerConfig& config, const std::string& cluster,
                  const pb::Service& service, cloud::AnnotationReader& reader);

// "containers/ID" or "secrets/ID", escaped. Empty if the reference ends in neither.
std::string BarbicanPath(const std::string& reference);

}  // namespace hawser::openstack::lb
