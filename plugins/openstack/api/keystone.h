// Logging in, and the service catalogue that comes with a token.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/cloud/json_client.h"
#include "plugins/openstack/api/resources.h"
#include "plugins/openstack/config/account.h"

namespace hawser::openstack {

struct Login {
  std::string token;
  absl::Time expires;
  std::string project_id;
  // Each ends in the API's version. An API that the catalogue lacks has no entry.
  std::map<Api, std::string> endpoints;
};

// Such as "nova", and "compute".
const char* ApiName(Api api);
const char* CatalogType(Api api);

// `url` without a last segment such as "/v2.0", and with no slash at its end.
std::string WithoutVersion(absl::string_view url);

// `common` has the headers and the timeout. A failure that will not pass is Unauthenticated.
absl::StatusOr<Login> LogIn(const std::shared_ptr<cloud::ApiClient>& api,
                            const sdk::CallContext& context, const Account& account,
                            const cloud::JsonRequest& common);

}  // namespace hawser::openstack
