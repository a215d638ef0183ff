#include "plugins/tencent/plugin.h"

#include <string>
#include <utility>

#include "hawser/base/duration.h"
#include "hawser/base/status.h"
#include "hawser/cloud/config_reloader.h"
#include "hawser/http/client.h"
#include "plugins/tencent/api/cluster.h"
#include "plugins/tencent/api/credentials.h"
#include "plugins/tencent/instances.h"
#include "plugins/tencent/load_balancers/load_balancers.h"
#include "plugins/tencent/routes.h"
#include "plugins/tencent/volumes.h"

namespace hawser::tencent {
namespace {

absl::StatusOr<std::shared_ptr<cloud::ApiClient>> OpenApi(http::ProxyOptions::Mode proxy) {
  HAWSER_ASSIGN_OR_RETURN(auto transport, http::Client::Create({.proxy = {.mode = proxy}}));
  return std::make_shared<cloud::ApiClient>(std::move(transport),
                                            cloud::ApiClientOptions{.provider = "tencent"});
}

class TencentPlugin : public sdk::Plugin {
 public:
  TencentPlugin(cloud::Environment environment, Network network)
      : environment_(std::move(environment)), network_(std::move(network)) {}

  // The file is optional.
  absl::Status Load(const std::string& path) { return cluster_.Load(path); }

  [[nodiscard]] std::string EffectiveSettings() const override {
    return cluster_.Get()->config.effective_text;
  }

  absl::Status Start() override {
    cluster_.Start();
    return absl::OkStatus();
  }

  absl::Status Describe(const pb::DescribeRequest& /*request*/,
                        pb::DescribeResponse& response) override {
    response.set_name("tencent");
    for (const char* prefix : kProviderIdPrefixes) response.add_provider_id_prefixes(prefix);
    pb::Capabilities& capabilities = *response.mutable_capabilities();
    capabilities.set_instances(true);
    capabilities.set_routes(!cluster_.Get()->config.route_table.empty());
    capabilities.set_volumes(true);
    capabilities.set_dry_run(true);
    // Ten full requests, with time for credentials and retries.
    response.mutable_limits()->set_max_instances_per_call(10 * kPageSize);
    DurationToProto(absl::Minutes(1), response.mutable_limits()->mutable_read_timeout());
    lb::Describe(response);
    return absl::OkStatus();
  }

  absl::Status GetInstances(sdk::CallContext& context, const pb::GetInstancesRequest& request,
                            pb::GetInstancesResponse& response) override {
    return tencent::GetInstances(*cluster_.Get(), context, request, response);
  }

  absl::Status EnsureLoadBalancers(sdk::CallContext& /*context*/,
                                   const pb::EnsureLoadBalancersRequest& request,
                                   sdk::ServiceBatch& batch) override {
    lb::Ensure(*cluster_.Get(), request, batch);
    return absl::OkStatus();
  }

  absl::Status GetLoadBalancer(sdk::CallContext& context, const pb::GetLoadBalancerRequest& request,
                               pb::GetLoadBalancerResponse& response) override {
    return lb::Get(*cluster_.Get(), context, request.service(), response);
  }

  absl::Status DeleteLoadBalancer(sdk::CallContext& context,
                                  const pb::DeleteLoadBalancerRequest& request) override {
    return lb::Delete(*cluster_.Get(), context, request.service());
  }

  absl::Status ListRoutes(sdk::CallContext& context, const pb::ListRoutesRequest& request,
                          pb::ListRoutesResponse& response) override {
    return tencent::ListRoutes(*cluster_.Get(), context, request, response);
  }

  absl::Status ChangeRoutes(sdk::CallContext& context, const pb::ChangeRoutesRequest& request,
                            pb::ChangeRoutesResponse& response) override {
    return tencent::ChangeRoutes(*cluster_.Get(), context, request, response);
  }

  absl::Status GetVolumeLabels(sdk::CallContext& context, const pb::GetVolumeLabelsRequest& request,
                               pb::GetVolumeLabelsResponse& response) override {
    const pb::Volume& volume = request.volume();
    if (volume.source() != "csi" || volume.csi_driver() != "com.tencent.cloud.csi.cbs") {
      return sdk::ImplementedElsewhere("not a CBS disk");
    }
    return LocateDisk(*cluster_.Get(), context, volume.id(), response);
  }

 private:
  const cloud::Environment environment_;
  const Network network_;
  cloud::ConfigReloader<Config, const Cluster> cluster_{
      {.parse = [this](absl::string_view text) { return ParseConfig(text, environment_); },
       .check_change = CheckReload,
       .open =
           [this](const Config& config) {
             return std::make_shared<const Cluster>(
                 config, Client(network_.api, config.site, MakeKeySource(config, network_)));
           }}};
};

}  // namespace

absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(const sdk::PluginOptions& options,
                                                          cloud::Environment environment) {
  Network network;
  HAWSER_ASSIGN_OR_RETURN(network.api, OpenApi(http::ProxyOptions::Mode::kEnvironment));
  HAWSER_ASSIGN_OR_RETURN(network.metadata, OpenApi(http::ProxyOptions::Mode::kNone));
  auto plugin = std::make_unique<TencentPlugin>(std::move(environment), std::move(network));
  HAWSER_RETURN_IF_ERROR(plugin->Load(options.cloud_config));
  return plugin;
}

}  // namespace hawser::tencent
