#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/cloud/json_client.h"
#include "hawser/cloud/shared_cache.h"
#include "hawser/http/transport.h"
#include "hawser/http/url.h"
#include "plugins/azure/arm/resource.h"

namespace hawser::azure {

// Azure Resource Manager, for one config. Ids are not escaped. A write that lost a race is Aborted;
// one that Azure will not take as it is, InvalidArgument. Thread-safe.
class Arm {
 public:
  // `direct` uses no proxy. Nothing is sent before the first request.
  Arm(Config config, const std::shared_ptr<http::Transport>& transport,
      const std::shared_ptr<http::Transport>& direct);

  [[nodiscard]] const Config& config() const { return config_; }

  // Null only if Azure itself says that there is no such resource.
  absl::StatusOr<Json> Get(const sdk::CallContext& context, const std::string& id,
                           const http::Query& query = {});
  // Every page. Empty also if Azure says that the group or the parent does not exist.
  absl::StatusOr<std::vector<Json>> List(const sdk::CallContext& context,
                                         const std::string& collection,
                                         const http::Query& query = {});
  // Both wait for the operation's end. `read` is the resource as it was read, or null if there was
  // none: the write applies only to that version.
  absl::Status Put(const sdk::CallContext& context, const std::string& id, const Json& read,
                   const Json& body);
  absl::Status Delete(const sdk::CallContext& context, const std::string& id, const Json& read);

  // The region's availability zones, as an array. It may be empty.
  absl::StatusOr<Json> Zones(const sdk::CallContext& context);

 private:
  struct Connection {
    cloud::JsonClient compute;
    cloud::JsonClient network;
    // Set if the network is in another tenant.
    std::shared_ptr<cloud::TokenCache> auxiliary;
  };

  absl::StatusOr<Connection> Connect(const sdk::CallContext& context);
  // `request` needs no URL if it is for `id` itself.
  absl::StatusOr<cloud::JsonResponse> Send(const sdk::CallContext& context, const std::string& id,
                                           const char* verb, cloud::JsonRequest request,
                                           http::Query query = {});
  absl::Status Await(const sdk::CallContext& context, const std::string& id,
                     cloud::JsonResponse reply);

  const Config config_;
  const std::shared_ptr<cloud::ApiClient> api_;
  const std::shared_ptr<cloud::ApiClient> login_;
  cloud::SharedValue<Connection> connection_;
  cloud::SharedValue<Json> zones_{absl::Minutes(30)};
};

}  // namespace hawser::azure
