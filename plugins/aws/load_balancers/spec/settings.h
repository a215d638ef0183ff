#pragma once

#include <string>

#include "plugins/aws/load_balancers/api/types.h"

namespace hawser::aws::lb {

// What the config file, and the plugin's place in the account, mean for load balancers.
struct Settings {
  std::string cluster_id;
  // Those that every new resource gets.
  StringMap cluster_tags;
  std::string vpc_id;
  std::string fallback_subnet;

  bool edit_node_groups = true;
  // ElbSecurityGroup.
  std::string shared_classic_group;
  bool managed_nlb_groups = false;
  // Services of type "external" and "nlb-ip" are ours.
  bool serve_external = false;

  // Where kube-proxy answers, and whether that is the probe for the traffic policy Cluster.
  bool shared_probe = false;
  int shared_probe_port = 10256;
  std::string shared_probe_path = "/healthz";
};

}  // namespace hawser::aws::lb
