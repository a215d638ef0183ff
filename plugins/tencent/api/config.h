// The plugin's settings, from its file and from the environment.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/config_table.h"
#include "hawser/cloud/environment.h"

namespace hawser::tencent {

struct Key {
  std::string id;
  std::string secret;
  // Only a temporary key has one.
  std::string token;

  bool operator==(const Key&) const = default;
};

// Where requests go.
struct Site {
  std::string region;
  // "scheme://authority" for every product, or empty.
  std::string endpoint;
  std::string root_domain;

  // "scheme://authority".
  [[nodiscard]] std::string Origin(absl::string_view product) const;
};

// A role that is assumed with a service account's token.
struct WebIdentity {
  std::string region;
  std::string provider_id;
  std::string token_file;
  std::string role_arn;
};

struct Config {
  Site site;
  std::string vpc_id;
  // Empty if the plugin serves no routes.
  std::string route_table;
  // Empty means the host's cluster name.
  std::string cluster_id;
  std::string metadata_endpoint;
  // At most one is set. With neither, the instance's role is used.
  std::optional<Key> key;
  std::optional<WebIdentity> web_identity;

  std::string effective_text;
  std::vector<std::string> warnings;
};

const cloud::ConfigTable& ConfigKeys();

// `text` may be empty. The error lists every mistake.
absl::StatusOr<Config> ParseConfig(absl::string_view text, const cloud::Environment& environment);

// Fails if `next` speaks of other resources than `running` does.
absl::Status CheckReload(const Config& running, const Config& next);

// Whether `text` is `prefix` and eight lower-case letters or digits.
bool IsResourceId(absl::string_view text, absl::string_view prefix);

}  // namespace hawser::tencent
