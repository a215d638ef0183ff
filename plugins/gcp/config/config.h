// gce.conf.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/config_table.h"

namespace hawser::gcp {

// Text is empty where the file leaves a key out.
struct Config {
  std::string project;
  std::string network_project;
  std::string zone;
  bool all_zones = false;
  // Each a name, or a link that Link::Parse() reads.
  std::string network;
  std::string subnetwork;
  std::set<std::string> node_tags;
  bool ipv6_first = false;
  std::string secondary_range;
  std::string token_url;
  std::string token_body;
  std::string api_endpoint;
  bool leave_new_internal = false;
  bool manage_instance_groups = true;
  bool endpoint_groups = false;
  double requests_per_second = 25;

  // With secrets masked.
  std::string effective_text;
  std::vector<std::string> warnings;
};

const cloud::ConfigTable& ConfigKeys();

// The error has every mistake, each with its line.
absl::StatusOr<Config> ParseConfig(absl::string_view text);

// Fails if `next` would point a running plugin at another place, or change its description.
absl::Status CheckReload(const Config& running, const Config& next);

}  // namespace hawser::gcp
