#include "plugins/gcp/plugin.h"

#include <string>
#include <utility>

#include "hawser/base/duration.h"
#include "hawser/base/status.h"
#include "hawser/cloud/config_reloader.h"
#include "plugins/gcp/endpoint_groups/endpoint_groups.h"
#include "plugins/gcp/instances/nodes.h"
#include "plugins/gcp/load_balancers/load_balancers.h"
#include "plugins/gcp/load_balancers/names.h"
#include "plugins/gcp/routes/routes.h"
#include "plugins/gcp/session.h"
#include "plugins/gcp/volumes/volumes.h"

namespace hawser::gcp {
namespace {

// One EnsureLoadBalancers call. Its Services share one look-up of the Nodes.
class Batch {
 public:
  Batch(const Cluster& cluster, std::string cluster_id, const sdk::CallContext& call,
        const pb::EnsureLoadBalancersRequest& request)
      : cluster_(cluster), cluster_id_(std::move(cluster_id)), call_(call), request_(request) {}

  absl::Status Ensure(LoadBalancers& load_balancers, sdk::ClaimedService& claimed) {
    sdk::CallContext& context = claimed.context();
    const pb::Service& service = claimed.spec().service();
    const absl::Status balanced = load_balancers.Ensure(
        cluster_, cluster_id_, context, service, [this] { return GetBackends(); },
        claimed.response());
    if (!cluster_.config.endpoint_groups || sdk::IsPending(balanced)) return balanced;

    HAWSER_ASSIGN_OR_RETURN(const auto instances, GetInstances());
    const absl::Status grouped = neg::Ensure(cluster_, cluster_id_, context, service, *instances);
    if (grouped.ok()) return balanced;
    if (service.type() != "LoadBalancer" || sdk::IsImplementedElsewhere(balanced)) return grouped;
    context.AddWarning("SyncEndpointGroupsFailed", grouped.message());
    // Unlike a failure, this lets the load balancer's address be published.
    return balanced.ok() ? sdk::Pending("the endpoint groups", absl::Seconds(30)) : balanced;
  }

 private:
  absl::StatusOr<std::shared_ptr<const Instances>> GetInstances() {
    return instances_.Get(call_, [&] { return FindInstances(cluster_, call_, request_.nodes()); });
  }

  absl::StatusOr<std::shared_ptr<const lb::Backends>> GetBackends() {
    HAWSER_ASSIGN_OR_RETURN(const auto instances, GetInstances());
    return backends_.Get(
        call_, [&] { return lb::ChooseBackends(cluster_, request_.nodes(), *instances); });
  }

  const Cluster& cluster_;
  const std::string cluster_id_;
  const sdk::CallContext& call_;
  const pb::EnsureLoadBalancersRequest& request_;
  cloud::SharedValue<Instances> instances_;
  cloud::SharedValue<lb::Backends> backends_;
};

class GcpPlugin : public sdk::Plugin {
 public:
  GcpPlugin(Flags flags, cloud::Environment environment)
      : flags_(std::move(flags)), environment_(std::move(environment)) {}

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
    response.set_name("gcp");
    response.add_provider_id_prefixes(kProviderIdPrefix);
    response.set_predecessor_allocated_pod_cidrs(true);
    pb::Capabilities& capabilities = *response.mutable_capabilities();
    capabilities.set_instances(true);
    capabilities.set_pod_cidrs(true);
    capabilities.set_routes(true);
    capabilities.set_volumes(true);
    capabilities.set_dry_run(true);
    pb::Limits& limits = *response.mutable_limits();
    // A listing costs the same however many of its instances are sought.
    limits.set_max_instances_per_call(2000);
    DurationToProto(absl::Minutes(2), limits.mutable_read_timeout());
    // A load balancer takes about ten operations, and some take a minute.
    DurationToProto(absl::Minutes(30), limits.mutable_write_timeout());
    *response.mutable_inputs()->add_config_maps() = cluster_id_input_;
    LoadBalancers::Describe(response);
    if (session_.Get()->config().endpoint_groups) neg::Describe(response);
    return absl::OkStatus();
  }

  absl::Status GetInstances(sdk::CallContext& context, const pb::GetInstancesRequest& request,
                            pb::GetInstancesResponse& response) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    DescribeNodes(*cluster, context, request, response);
    return absl::OkStatus();
  }

  absl::Status EnsureLoadBalancers(sdk::CallContext& context,
                                   const pb::EnsureLoadBalancersRequest& request,
                                   sdk::ServiceBatch& services) override {
    HAWSER_ASSIGN_OR_RETURN(const std::string id, lb::ReadClusterId(request.config_maps()));
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    Batch batch(*cluster, id, context, request);
    services.ForEach(
        [&](sdk::ClaimedService& claimed) { return batch.Ensure(load_balancers_, claimed); });
    return absl::OkStatus();
  }

  absl::Status GetLoadBalancer(sdk::CallContext& context, const pb::GetLoadBalancerRequest& request,
                               pb::GetLoadBalancerResponse& response) override {
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    return LoadBalancers::Get(*cluster, context, request.service(), response);
  }

  absl::Status DeleteLoadBalancer(sdk::CallContext& context,
                                  const pb::DeleteLoadBalancerRequest& request) override {
    HAWSER_ASSIGN_OR_RETURN(const std::string id, lb::ReadClusterId(request.config_maps()));
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    HAWSER_RETURN_IF_ERROR(load_balancers_.Delete(*cluster, id, context, request.service()));
    if (!cluster->config.endpoint_groups) return absl::OkStatus();
    return neg::Delete(*cluster, id, context, request.service());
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
    if (!IsPersistentDisk(request.volume())) {
      return sdk::ImplementedElsewhere("not a persistent disk");
    }
    HAWSER_ASSIGN_OR_RETURN(const auto cluster, GetCluster(context));
    return LocateDisk(*cluster, context, request.volume(), response);
  }

 private:
  absl::StatusOr<std::shared_ptr<const Cluster>> GetCluster(const sdk::CallContext& context) {
    return session_.Get()->GetCluster(context);
  }

  const Flags flags_;
  const cloud::Environment environment_;
  const pb::ConfigMapInput cluster_id_input_ = lb::ClusterIdInput();
  LoadBalancers load_balancers_;
  cloud::ConfigReloader<Config, Session> session_{
      {.parse = ParseConfig, .check_change = CheckReload, .open = [this](const Config& config) {
         return Session::Create(config, flags_, environment_);
       }}};
};

}  // namespace

absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(const sdk::PluginOptions& options,
                                                          Flags flags,
                                                          cloud::Environment environment) {
  auto plugin = std::make_unique<GcpPlugin>(std::move(flags), std::move(environment));
  HAWSER_RETURN_IF_ERROR(plugin->Load(options.cloud_config));
  return plugin;
}

}  // namespace hawser::gcp
