// Who the plugin is to Keystone: [Global] of cloud.conf, with the gaps filled from clouds.yaml.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/cloud/compare.h"
#include "hawser/cloud/environment.h"
#include "hawser/cloud/json.h"
#include "hawser/http/client.h"

namespace hawser::openstack {

struct AccountSource {
  // The text keys of [Global] that are set.
  cloud::StringMap keys;
  bool use_clouds = false;
  cloud::Environment environment;
};

struct Account {
  // With no slash at the end.
  std::string auth_url;
  std::string region;
  std::string interface;
  http::TlsOptions tls;
  // For people, such as "an application credential".
  std::string method;
  // The body of a login. Null if `token` is used as it is.
  cloud::Json login;
  std::string token;
  // Those that were read beside cloud.conf.
  std::vector<std::string> files;
};

// Reads clouds.yaml and secure.yaml afresh. An error names the keys that are missing or wrong.
absl::StatusOr<Account> ReadAccount(const AccountSource& source);

}  // namespace hawser::openstack
