// The cloud config file and the flags of cloud-provider-alibaba-cloud.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/config_table.h"

namespace hawser {
class FlagSet;
}  // namespace hawser

namespace hawser::alibaba {

struct Config {
  // Decoded.
  std::string access_key_id;
  std::string access_key_secret;
  std::string uid;
  // Any of these three that is empty is read from the metadata service.
  std::string region;
  std::string vpc_id;
  std::vector<std::string> vswitch_ids;
  // As it is written. Most names use cluster_id().
  std::string raw_cluster_id;
  std::vector<std::string> route_table_ids;
  std::string resource_group_id;
  std::string node_tag;
  bool pod_backends = false;
  bool disable_public_clb = false;
  bool dual_stack = false;
  bool type_annotation = false;

  std::string effective_text;
  std::vector<std::string> warnings;

  [[nodiscard]] std::string cluster_id() const {
    return raw_cluster_id.empty() ? "clusterid" : raw_cluster_id;
  }
};

const cloud::ConfigTable& ConfigKeys();
absl::StatusOr<Config> ParseConfig(absl::string_view text);

// Whether `text` can be a region or a resource's id: letters, digits and dashes.
bool IsIdentifier(absl::string_view text);

struct Flags {
  // Declares them all. This object must outlive the parse.
  void AddTo(FlagSet& flags);

  bool public_network = false;
  bool metadata_tokens = true;
  bool keep_source_dest_check = false;
  int servers_per_call = 40;
  int routes_per_call = 50;
  std::string token_config = "/var/addon/token-config";
};

}  // namespace hawser::alibaba
