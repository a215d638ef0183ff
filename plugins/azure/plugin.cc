#include "plugins/azure/plugin.h"

#include <string>
#include <utility>

#include "hawser/base/duration.h"
#include "hawser/cloud/config_reloader.h"
#include "hawser/http/client.h"
#include "plugins/azure/credentials/tokens.h"
#include "plugins/azure/instances/instances.h"
#include "plugins/azure/load_balancers/load_balancers.h"
#include "plugins/azure/routes/routes.h"
#include "plugins/azure/volumes/volumes.h"

namespace hawser::azure {
namespace {

using Transport = std::shared_ptr<http::Transport>;

// All that belongs to one version of the config.
struct Session {
  Session(Config config, const Transport& transport, const Transport& direct)
      : arm(std::move(config), transport, direct) {}

  Arm arm;
  Listings listings{arm};
};

// The host judges whether a plugin sees its Nodes when that starts, so a move needs a restart.
absl::Status CheckSamePlace(const Config& running, const Config& next) {
  if (Same(running.subscription, next.subscription) && Same(running.cloud, next.cloud) &&
      Same(running.resource_group, next.resource_group)) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      "a change of cloud, subscriptionId or resourceGroup needs a restart");
}

class AzurePlugin : public sdk::Plugin {
 public:
  AzurePlugin(Transport transport, Transport direct)
      : transport_(std::move(transport)), direct_(std::move(direct)) {}

  absl::Status Load(const std::string& path) { return session_.Load(path); }

  [[nodiscard]] std::string EffectiveSettings() const override {
    const std::shared_ptr<Session> session = session_.Get();
    const Config& config = session->arm.config();
    constexpr std::array kKinds = {"workload identity", "managed identity", "client secret",
                                   "client certificate"};
    const bool known = config.discovery_url.empty();
    return absl::StrCat(
        config.effective_text,
        "# credentials: ", kKinds.at(static_cast<size_t>(config.identity.kind)), "\n# endpoints: ",
        known ? config.endpoints.resource_manager + ", " + config.endpoints.authority
              : "as " + config.discovery_url + " lists them",
        "\n");
  }

  absl::Status Start() override {
    session_.Start();
    return absl::OkStatus();
  }

  absl::Status Describe(const pb::DescribeRequest& /*request*/,
                        pb::DescribeResponse& response) override {
    response.set_name("azure");
    response.add_provider_id_prefixes(std::string(kProviderIdPrefix));
    response.set_predecessor_allocated_pod_cidrs(true);
    pb::Capabilities& capabilities = *response.mutable_capabilities();
    capabilities.set_instances(true);
    capabilities.set_routes(true);
    capabilities.set_volumes(true);
    capabilities.set_dry_run(true);
    pb::Limits& limits = *response.mutable_limits();
    limits.set_max_instances_per_call(500);
    limits.set_max_route_changes_per_call(1000);
    DurationToProto(absl::Minutes(2), limits.mutable_read_timeout());
    // A call waits for its operations, and a scale set's instances join a pool one by one.
    DurationToProto(absl::Minutes(20), limits.mutable_write_timeout());
    LoadBalancers::Describe(response);
    return absl::OkStatus();
  }

  absl::Status GetInstances(sdk::CallContext& context, const pb::GetInstancesRequest& request,
                            pb::GetInstancesResponse& response) override {
    azure::GetInstances(session_.Get()->listings, context, request, response);
    return absl::OkStatus();
  }

  absl::Status EnsureLoadBalancers(sdk::CallContext& context,
                                   const pb::EnsureLoadBalancersRequest& request,
                                   sdk::ServiceBatch& batch) override {
    return load_balancers_.Ensure(session_.Get()->arm, context, request, batch);
  }

  absl::Status GetLoadBalancer(sdk::CallContext& context, const pb::GetLoadBalancerRequest& request,
                               pb::GetLoadBalancerResponse& response) override {
    return LoadBalancers::Get(session_.Get()->arm, context, request.service(), response);
  }

  absl::Status DeleteLoadBalancer(sdk::CallContext& context,
                                  const pb::DeleteLoadBalancerRequest& request) override {
    return load_balancers_.Delete(session_.Get()->arm, context, request);
  }

  absl::Status ListRoutes(sdk::CallContext& context, const pb::ListRoutesRequest& request,
                          pb::ListRoutesResponse& response) override {
    return Routes::List(session_.Get()->arm, context, request, response);
  }

  absl::Status ChangeRoutes(sdk::CallContext& context, const pb::ChangeRoutesRequest& request,
                            pb::ChangeRoutesResponse& response) override {
    return routes_.Change(session_.Get()->listings, context, request, response);
  }

  absl::Status GetVolumeLabels(sdk::CallContext& context, const pb::GetVolumeLabelsRequest& request,
                               pb::GetVolumeLabelsResponse& response) override {
    return LocateVolume(session_.Get()->arm, context, request.volume(), response);
  }

 private:
  absl::StatusOr<std::shared_ptr<Session>> Open(const Config& config) const {
    HAWSER_RETURN_IF_ERROR(CheckIdentityFile(config.identity));
    return std::make_shared<Session>(config, transport_, direct_);
  }

  const cloud::Environment environment_ = cloud::Environment::OfProcess();
  const Transport transport_;
  const Transport direct_;
  Routes routes_;
  LoadBalancers load_balancers_;
  cloud::ConfigReloader<Config, Session> session_{
      {.parse = [this](absl::string_view text) { return ParseConfig(text, environment_); },
       .check_change = CheckSamePlace,
       .open = [this](const Config& config) { return Open(config); }}};
};

}  // namespace

absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(const sdk::PluginOptions& options) {
  if (options.cloud_config.empty()) {
    return absl::InvalidArgumentError("--cloud-config is required: the path of azure.json");
  }
  HAWSER_ASSIGN_OR_RETURN(auto transport, http::Client::Create());
  HAWSER_ASSIGN_OR_RETURN(
      auto direct, http::Client::Create({.proxy = {.mode = http::ProxyOptions::Mode::kNone}}));
  auto plugin = std::make_unique<AzurePlugin>(std::move(transport), std::move(direct));
  HAWSER_RETURN_IF_ERROR(plugin->Load(options.cloud_config));
  return plugin;
}

}  // namespace hawser::azure
