// azure.json, as cloud-provider-azure reads it.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/cloud/api_client.h"
#include "hawser/cloud/config_table.h"
#include "hawser/cloud/environment.h"
#include "plugins/azure/config/names.h"

namespace hawser::azure {

struct Endpoints {
  std::string resource_manager;
  std::string authority;
  // What tokens are asked for.
  std::string audience;
};

struct Identity {
  enum class Kind : uint8_t { kWorkload, kManaged, kSecret, kCertificate };
  Kind kind = Kind::kManaged;
  std::string tenant;
  // Empty unless the network's resources are in another tenant.
  std::string network_tenant;
  std::string client_id;
  std::string secret;
  // The federated token, or the certificate.
  std::string file;
  std::string certificate_password;

  // Of a managed identity.
  std::string user_assigned_id;
  std::string token_url;
  // IDENTITY_HEADER, where `token_url` is IDENTITY_ENDPOINT.
  std::string token_header;
};

// Every resource group and subscription is filled in.
struct Config {
  std::string cloud;
  Endpoints endpoints;
  // If set, `endpoints` are those that this address lists.
  std::string discovery_url;
  bool azure_stack = false;
  Identity identity;
  cloud::ApiClientOptions api;
  std::string user_agent;

  std::string subscription;
  std::string network_subscription;
  std::string resource_group;
  // As in "eastus".
  std::string location;
  std::string edge_zone;
  Tags tags;
  std::vector<std::string> system_tags;

  bool scale_sets = true;
  bool plain_machines = true;
  absl::Duration listing_lifetime;
  absl::Duration not_found_grace;

  std::string route_table;
  std::string route_table_group;
  absl::Duration route_interval;

  std::string vnet;
  std::string vnet_group;
  std::string subnet;
  std::string security_group;
  std::string security_group_group;
  std::string private_link_group;
  std::string balancer_name;
  std::string balancer_group;
  bool standard_sku = true;
  std::string primary_set;
  bool pools_by_address = false;
  bool migrate_pools_by_api = false;
  bool preconfigured_internal = false;
  bool preconfigured_public = false;
  bool exclude_control_plane = true;
  bool disable_outbound_snat = false;
  bool mutable_ip_tags = false;
  int max_rules = 0;
  int instance_writes_at_once = 1;
  bool shared_probe = false;
  int shared_probe_port = 0;
  std::string shared_probe_path;

  std::vector<std::string> warnings;
  // For --check-config, with secrets masked.
  std::string effective_text;

  [[nodiscard]] const char* sku() const { return standard_sku ? "Standard" : "Basic"; }
};

const cloud::ConfigTable& ConfigKeys();

// The error has every mistake, with its line. No file is read but AZURE_ENVIRONMENT_FILEPATH.
absl::StatusOr<Config> ParseConfig(absl::string_view text, const cloud::Environment& environment);

// Whether a secret may be sent there: HTTPS, or HTTP on loopback.
bool IsSafeEndpoint(absl::string_view url);

// "East US" is "eastus".
std::string RegionName(absl::string_view location);

}  // namespace hawser::azure
