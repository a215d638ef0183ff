// The cloud config file, as cloud-provider-aws reads it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hawser::aws {

enum class IpFamily : uint8_t { kIpv4, kIpv6 };

// A [ServiceOverride "name"] section.
struct ServiceOverride {
  std::string service;
  std::string region;
  std::string url;
  std::string signing_region;
  // Empty means the service's own.
  std::string signing_name;
};

// Empty text stands for a key that is not set.
struct Config {
  // From Zone, or else from Region.
  std::string region;
  std::string vpc_id;
  std::string subnet_id;
  std::string route_table_id;
  // Routes go into every table of the VPC that has the cluster's tag.
  bool manage_all_route_tables = false;
  std::string role_arn;
  std::string source_arn;
  // From KubernetesClusterID or KubernetesClusterTag.
  std::string cluster_id;
  bool write_legacy_tag = false;

  std::vector<IpFamily> node_ip_families = {IpFamily::kIpv4};
  // Whether Nodes of an instance type must wait for their topology labels. Never null once parsed.
  std::function<bool(absl::string_view instance_type)> needs_topology;

  bool disable_security_group_ingress = false;
  std::string elb_security_group;
  // ClusterServiceLoadBalancerHealthProbeMode is Shared.
  bool shared_health_probe = false;
  int shared_health_probe_port = 10256;
  std::string shared_health_probe_path = "/healthz";
  // NLBSecurityGroupMode is Managed.
  bool managed_nlb_security_groups = false;
  bool serve_external_load_balancers = false;

  // By the section's name.
  std::map<std::string, ServiceOverride> service_overrides;

  // The keys in effect, written as a config file.
  std::string effective_text;
  // Each names a line that has no effect.
  std::vector<std::string> warnings;

  // Whether the file says where the cluster is. Otherwise the plugin's own instance does.
  [[nodiscard]] bool detached() const {
    return !vpc_id.empty() && !cluster_id.empty() && (!subnet_id.empty() || !role_arn.empty());
  }
};

// The error lists every mistake, with its line.
absl::StatusOr<Config> ParseConfig(absl::string_view text);

// Refuses what a running plugin cannot take up, since resources would be left behind.
absl::Status CheckReload(const Config& running, const Config& next);

}  // namespace hawser::aws
