#include "plugins/alibaba/plugin.h"

#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/duration.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/cloud/config_reloader.h"
#include "hawser/cloud/shared_cache.h"
#include "hawser/http/client.h"
#include "plugins/alibaba/api/credentials.h"
#include "plugins/alibaba/instances.h"
#include "plugins/alibaba/load_balancers/load_balancers.h"
#include "plugins/alibaba/routes.h"
#include "plugins/alibaba/volumes.h"

namespace hawser::alibaba {
namespace {

// One version of the config file.
struct Session {
  Config config;
  CredentialRecipe credentials;
  cloud::SharedValue<Cluster> cluster;
};

absl::StatusOr<std::shared_ptr<cloud::ApiClient>> NewApiClient(http::ClientOptions options) {
  HAWSER_ASSIGN_OR_RETURN(auto transport, http::Client::Create(std::move(options)));
  return std::make_shared<cloud::ApiClient>(std::move(transport),
                                            cloud::ApiClientOptions{.provider = "alibaba"});
}

absl::Status CheckReload(const Config& running, const Config& next) {
  if (running.raw_cluster_id == next.raw_cluster_id && running.region == next.region &&
      running.vpc_id == next.vpc_id) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError("a change of clusterID, region or vpcid needs a restart");
}

class AlibabaPlugin : public sdk::Plugin {
 public:
  AlibabaPlugin(Flags flags, cloud::Environment environment)
      : flags_(std::move(flags)), environment_(std::move(environment)) {}

  absl::Status Load(const std::string& path) {
    if (path.empty()) return absl::InvalidArgumentError("--cloud-config is required");
    HAWSER_ASSIGN_OR_RETURN(endpoints_, Endpoints::Read(environment_, flags_.public_network));
    HAWSER_ASSIGN_OR_RETURN(api_, NewApiClient({}));
    HAWSER_ASSIGN_OR_RETURN(auto direct,
                            NewApiClient({.proxy = {.mode = http::ProxyOptions::Mode::kNone}}));
    metadata_ = std::make_shared<Metadata>(std::move(direct), endpoints_.metadata_url,
                                           flags_.metadata_tokens);
    return session_.Load(path);
  }

  [[nodiscard]] std::string EffectiveSettings() const override {
    const std::shared_ptr<Session> session = session_.Get();
    const Config& config = session->config;
    return absl::StrCat(config.effective_text, "; credentials: ", session->credentials.name, "\n",
                        endpoints_.Describe(config.region.empty() ? "REGION" : config.region));
  }

  absl::Status Start() override {
    session_.Start();
    return absl::OkStatus();
  }

  absl::Status Describe(const pb::DescribeRequest& /*request*/,
                        pb::DescribeResponse& response) override {
    response.set_name("alibaba");
    response.add_provider_id_prefixes("alicloud://");
    response.set_accepts_bare_provider_ids(true);
    response.mutable_predecessor_lease()->set_namespace_("kube-system");
    response.mutable_predecessor_lease()->set_name("ccm");
    pb::Capabilities& capabilities = *response.mutable_capabilities();
    capabilities.set_instances(true);
    capabilities.set_routes(true);
    capabilities.set_volumes(true);
    capabilities.set_dry_run(true);
    // Five full DescribeInstances requests, with time for a write to each new Node's interface.
    response.mutable_limits()->set_max_instances_per_call(500);
    DurationToProto(absl::Minutes(2), response.mutable_limits()->mutable_read_timeout());
    lb::LoadBalancers::Describe(response);
    return absl::OkStatus();
  }

  absl::Status GetInstances(sdk::CallContext& context, const pb::GetInstancesRequest& request,
                            pb::GetInstancesResponse& response) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    alibaba::GetInstances(*cluster, context, request, response);
    return absl::OkStatus();
  }

  absl::Status EnsureLoadBalancers(sdk::CallContext& context,
                                   const pb::EnsureLoadBalancersRequest& request,
                                   sdk::ServiceBatch& batch) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    load_balancers_.Ensure(*cluster, request, batch);
    return absl::OkStatus();
  }

  absl::Status GetLoadBalancer(sdk::CallContext& context, const pb::GetLoadBalancerRequest& request,
                               pb::GetLoadBalancerResponse& response) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    return lb::LoadBalancers::Get(*cluster, context, request.service(), response);
  }

  absl::Status DeleteLoadBalancer(sdk::CallContext& context,
                                  const pb::DeleteLoadBalancerRequest& request) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    return load_balancers_.Delete(*cluster, context, request.service());
  }

  absl::Status ListRoutes(sdk::CallContext& context, const pb::ListRoutesRequest& request,
                          pb::ListRoutesResponse& response) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    return alibaba::ListRoutes(*cluster, context, request, response);
  }

  absl::Status ChangeRoutes(sdk::CallContext& context, const pb::ChangeRoutesRequest& request,
                            pb::ChangeRoutesResponse& response) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    return alibaba::ChangeRoutes(*cluster, context, request, response);
  }

  absl::Status GetVolumeLabels(sdk::CallContext& context, const pb::GetVolumeLabelsRequest& request,
                               pb::GetVolumeLabelsResponse& response) override {
    const pb::Volume& volume = request.volume();
    if (volume.source() != "csi" || volume.csi_driver() != "diskplugin.csi.alibabacloud.com") {
      return sdk::ImplementedElsewhere("not an ECS disk");
    }
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    return LocateDisk(*cluster, context, volume.id(), response);
  }

 private:
  absl::StatusOr<std::shared_ptr<Session>> Open(const Config& config) const {
    auto session = std::make_shared<Session>();
    session->config = config;
    if (const std::string force = environment_.Get("SERVICE_FORCE_BACKEND_ENI"); !force.empty()) {
      session->config.pod_backends = force == "true";
    }
    HAWSER_ASSIGN_OR_RETURN(session->credentials,
                            ChooseCredentials(session->config, flags_, environment_, metadata_));
    return session;
  }

  absl::StatusOr<std::shared_ptr<const Cluster>> GetCluster(const sdk::CallContext& context) {
    const std::shared_ptr<Session> session = session_.Get();
    return session->cluster.Get(context, [&] { return Discover(context, *session); });
  }

  absl::StatusOr<Cluster> Discover(const sdk::CallContext& context, const Session& session) const {
    Config config = session.config;
    for (auto [value, path] :
         {std::pair(&config.region, "region-id"), {&config.vpc_id, "vpc-id"}}) {
      if (!value->empty()) continue;
      absl::StatusOr<std::string> read = metadata_->FirstLine(context, path);
      if (read.ok() && !IsIdentifier(*read)) read = absl::UnavailableError("the answer is no id");
      HAWSER_RETURN_IF_ERROR(Annotate(
          read.status(), "the plugin cannot tell where it runs (set region and vpcid instead)"));
      *value = *read;
    }
    auto credentials = std::make_shared<CredentialSource>(
        [fetch = session.credentials.fetch, sts = Client(api_, endpoints_, config.region, nullptr)](
            const sdk::CallContext& caller) { return fetch(caller, sts); },
        cloud::CredentialOptions{.files = session.credentials.files});
    LogInfo("Using Alibaba Cloud", {{"region", config.region},
                                    {"vpc", config.vpc_id},
                                    {"clusterID", config.cluster_id()},
                                    {"credentials", session.credentials.name}});
    return Cluster{config, flags_, Client(api_, endpoints_, config.region, std::move(credentials)),
                   metadata_};
  }

  const Flags flags_;
  const cloud::Environment environment_;
  // These three are set once, by Load().
  Endpoints endpoints_;
  std::shared_ptr<cloud::ApiClient> api_;
  std::shared_ptr<Metadata> metadata_;
  lb::LoadBalancers load_balancers_;
  cloud::ConfigReloader<Config, Session> session_{
      {.parse = ParseConfig, .check_change = CheckReload, .open = [this](const Config& config) {
         return Open(config);
       }}};
};

}  // namespace

absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(const std::string& config_path,
                                                          const Flags& flags,
                                                          cloud::Environment environment) {
  auto plugin = std::make_unique<AlibabaPlugin>(flags, std::move(environment));
  HAWSER_RETURN_IF_ERROR(plugin->Load(config_path));
  return plugin;
}

}  // namespace hawser::alibaba
