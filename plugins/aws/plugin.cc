#include "plugins/aws/plugin.h"

#include <string>
#include <utility>

#include "hawser/base/duration.h"
#include "hawser/base/files.h"
#include "hawser/base/status.h"
#include "hawser/cloud/config_reloader.h"
#include "hawser/http/client.h"
#include "plugins/aws/instances/node_instances.h"
#include "plugins/aws/load_balancers/load_balancers.h"
#include "plugins/aws/routes/routes.h"
#include "plugins/aws/session.h"
#include "plugins/aws/volumes/volumes.h"

namespace hawser::aws {
namespace {

absl::StatusOr<Network> OpenNetwork(cloud::Environment environment) {
  HAWSER_RETURN_IF_ERROR(CheckEndpointVariables(environment));
  const http::TlsOptions tls = {.ca_file = environment.Get("AWS_CA_BUNDLE")};
  if (!tls.ca_file.empty()) {
    HAWSER_RETURN_IF_ERROR(Annotate(ReadFile(tls.ca_file).status(), "AWS_CA_BUNDLE"));
  }
  HAWSER_ASSIGN_OR_RETURN(auto api, http::Client::Create({.tls = tls}));
  HAWSER_ASSIGN_OR_RETURN(
      auto local,
      http::Client::Create({.tls = tls, .proxy = {.mode = http::ProxyOptions::Mode::kNone}}));
  return Network{
      .environment = std::move(environment),
      .api = std::make_shared<cloud::ApiClient>(std::move(api),
                                                cloud::ApiClientOptions{.provider = "aws"}),
      .local = std::make_shared<cloud::ApiClient>(
          std::move(local), cloud::ApiClientOptions{.provider = "aws", .max_attempts = 3})};
}

class AwsPlugin : public sdk::Plugin {
 public:
  AwsPlugin(Recipe recipe, Network network)
      : recipe_(std::move(recipe)), network_(std::move(network)) {}

  // The file is optional.
  absl::Status Load(const std::string& path) { return session_.Load(path); }

  [[nodiscard]] std::string EffectiveSettings() const override {
    return session_.Get()->Settings();
  }

  absl::Status Start() override {
    session_.Start();
    return absl::OkStatus();
  }

  absl::Status Describe(const pb::DescribeRequest& /*request*/,
                        pb::DescribeResponse& response) override {
    response.set_name("aws");
    response.add_provider_id_prefixes("aws://");
    response.set_accepts_bare_provider_ids(true);
    pb::Capabilities& capabilities = *response.mutable_capabilities();
    capabilities.set_instances(true);
    capabilities.set_routes(true);
    capabilities.set_volumes(true);
    capabilities.set_dry_run(true);
    // Four full DescribeInstances requests, with time for credentials and retries.
    response.mutable_limits()->set_max_instances_per_call(600);
    DurationToProto(absl::Minutes(1), response.mutable_limits()->mutable_read_timeout());
    LoadBalancers::Describe(session_.Get()->config(), response);
    return absl::OkStatus();
  }

  absl::Status GetInstances(sdk::CallContext& context, const pb::GetInstancesRequest& request,
                            pb::GetInstancesResponse& response) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    instances_.Get(*cluster, context, request, response);
    return absl::OkStatus();
  }

  absl::Status EnsureLoadBalancers(sdk::CallContext& context,
                                   const pb::EnsureLoadBalancersRequest& request,
                                   sdk::ServiceBatch& batch) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    return load_balancers_.Ensure(*cluster, context, request, batch);
  }

  absl::Status GetLoadBalancer(sdk::CallContext& context, const pb::GetLoadBalancerRequest& request,
                               pb::GetLoadBalancerResponse& response) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    return LoadBalancers::Get(*cluster, context, request, response);
  }

  absl::Status DeleteLoadBalancer(sdk::CallContext& context,
                                  const pb::DeleteLoadBalancerRequest& request) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    return load_balancers_.Delete(*cluster, context, request);
  }

  absl::Status ListRoutes(sdk::CallContext& context, const pb::ListRoutesRequest& request,
                          pb::ListRoutesResponse& response) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    return routes::List(*cluster, context, request, response);
  }

  absl::Status ChangeRoutes(sdk::CallContext& context, const pb::ChangeRoutesRequest& request,
                            pb::ChangeRoutesResponse& response) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    return routes::Change(*cluster, context, request, response);
  }

  absl::Status GetVolumeLabels(sdk::CallContext& context, const pb::GetVolumeLabelsRequest& request,
                               pb::GetVolumeLabelsResponse& response) override {
    if (!IsEbsVolume(request.volume())) return sdk::ImplementedElsewhere("not an EBS volume");
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    return LocateVolume(*cluster, context, request.volume(), response);
  }

 private:
  absl::StatusOr<std::shared_ptr<const Cluster>> GetCluster(const sdk::CallContext& context) {
    return session_.Get()->GetCluster(context);
  }

  const Recipe recipe_;
  const Network network_;
  NodeInstances instances_;
  LoadBalancers load_balancers_;
  cloud::ConfigReloader<Config, Session> session_{
      {.parse = ParseConfig, .check_change = CheckReload, .open = [this](const Config& config) {
         return Session::Create(config, recipe_, network_);
       }}};
};

}  // namespace

absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(const sdk::PluginOptions& options,
                                                          cloud::Environment environment) {
  HAWSER_ASSIGN_OR_RETURN(Network network, OpenNetwork(std::move(environment)));
  HAWSER_ASSIGN_OR_RETURN(Recipe recipe, ChooseRecipe(network.environment));
  auto plugin = std::make_unique<AwsPlugin>(std::move(recipe), std::move(network));
  HAWSER_RETURN_IF_ERROR(plugin->Load(options.cloud_config));
  return plugin;
}

}  // namespace hawser::aws
