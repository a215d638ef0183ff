#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "hawser/cloud/compare.h"
#include "hawser/cloud/json_client.h"
#include "hawser/cloud/latest.h"
#include "hawser/cloud/shared_cache.h"
#include "plugins/openstack/api/keystone.h"
#include "plugins/openstack/api/resources.h"
#include "plugins/openstack/config/config.h"

namespace hawser::openstack {

// One project's APIs, under one version of the config. It logs in when first used. Thread-safe.
class Client {
 public:
  using Context = const sdk::CallContext&;
  using Items = std::vector<Item>;

  Client(Config config, std::shared_ptr<http::Transport> transport, std::string user_agent);

  [[nodiscard]] const Config& config() const { return config_; }

  // `request.operation` is a verb, to which the API's and the resource's names are added.
  // `request.url` is what follows the resource's path.
  absl::StatusOr<Json> Send(Context context, const Resource& resource, cloud::JsonRequest request);

  // Every page, or an error.
  absl::StatusOr<Items> List(Context context, const Resource& resource, const http::Query& query);
  // Those whose `field` is, or lists, one of `values`. That is checked here too, since a server may
  // ignore a filter that it does not know.
  absl::StatusOr<Items> ListBy(Context context, const Resource& resource, const std::string& field,
                               const cloud::StringSet& values, const http::Query& query = {});
  // In this project alone, though an administrator's token sees them all.
  absl::StatusOr<Items> ListNamed(Context context, const Resource& resource,
                                  const std::string& name);

  absl::StatusOr<Item> Get(Context context, const Resource& resource, const std::string& id);
  // The same, but nullopt if the service confirms that it does not exist.
  absl::StatusOr<std::optional<Item>> Find(Context context, const Resource& resource,
                                           const std::string& id);

  absl::StatusOr<Item> Create(Context context, const Resource& resource, const Json& fields);
  absl::Status Update(Context context, const Resource& resource, const std::string& id,
                      const Json& fields, http::Headers headers = {});
  // Deleting what is gone succeeds.
  absl::Status Delete(Context context, const Resource& resource, const std::string& id,
                      const http::Query& query = {});
  // Neutron replaces a list whole. This reads the list in `field`, and writes it back after `edit`
  // unless someone else has written meanwhile, in which case it starts again.
  absl::Status EditList(Context context, const Resource& resource, const std::string& id,
                        const std::string& field, absl::FunctionRef<void(Json::array_t&)> edit);

  absl::StatusOr<bool> NeutronHas(Context context, const std::string& extension);
  // The N of the latest version, 2.N.
  absl::StatusOr<int> OctaviaVersion(Context context);

 private:
  absl::StatusOr<std::shared_ptr<const Login>> CurrentLogin(Context context);
  absl::StatusOr<std::string> Endpoint(Context context, Api api);
  absl::StatusOr<Json> SendTo(Context context, std::string base_url, cloud::JsonRequest request);
  absl::StatusOr<cloud::Expiring<std::string>> Renew(Context context);

  const Config config_;
  const std::string user_agent_;
  const std::shared_ptr<cloud::ApiClient> api_;
  const std::shared_ptr<cloud::TokenCache> tokens_;
  cloud::Latest<const Login> login_;
  cloud::SharedValue<cloud::StringSet> extensions_{absl::Minutes(10)};
  cloud::SharedValue<int> octavia_version_{absl::Minutes(10)};
  cloud::KeyedMutex edits_;
};

}  // namespace hawser::openstack
