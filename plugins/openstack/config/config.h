// cloud.conf, as cloud-provider-openstack reads it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/base/ip.h"
#include "hawser/cloud/environment.h"
#include "plugins/openstack/config/account.h"
#include "plugins/openstack/config/subnet_pattern.h"

namespace hawser::openstack {

struct NetworkingConfig {
  bool ipv6_disabled = false;
  std::vector<std::string> public_networks;
  std::vector<std::string> internal_networks;
  std::vector<Cidr> sort_order;
};

// Where a load balancer goes. The config, a class and a Service's annotations each give one.
struct Placement {
  std::string subnet_id;
  std::string network_id;
  std::string member_subnet_id;
  std::string floating_network_id;
  std::string floating_subnet_id;
  SubnetPattern floating_subnets;
};

struct MonitorTiming {
  int delay = 5;
  int timeout = 3;
  int max_retries = 1;
  int max_retries_down = 3;
};

struct BalancerConfig {
  bool enabled = true;
  std::string provider = "amphora";
  std::string method = "ROUND_ROBIN";
  Placement placement;
  std::map<std::string, Placement> classes;
  bool internal = false;
  bool create_monitor = false;
  MonitorTiming monitor;
  bool manage_security_groups = false;
  bool cascade_delete = true;
  int max_shared = 2;
  std::string node_selector;
  std::string flavor_id;
  std::string availability_zone;
  std::string tls_reference;
  bool check_tls_reference = true;
  // Empty unless enable-ingress-hostname is set.
  std::string hostname_suffix;
  bool serial = false;

  [[nodiscard]] bool ovn() const { return provider == "ovn"; }
};

struct Config {
  AccountSource account_source;
  // As it was when the config was read.
  Account account;
  NetworkingConfig networking;
  BalancerConfig balancers;
  std::string router_id;
  absl::Duration request_timeout = absl::Seconds(60);
  bool ignore_volume_zone = false;
  // OS_CCM_REGIONAL: new providerIDs name the region.
  bool regional_ids = false;

  std::vector<std::string> warnings;
  // With secrets masked.
  std::string effective_text;
};

// Reports all mistakes together. It reads the files that the text names, and not the network.
absl::StatusOr<Config> ParseConfig(absl::string_view text, const cloud::Environment& environment);

}  // namespace hawser::openstack
