#include "plugins/openstack/plugin.h"

#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/duration.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/base/version.h"
#include "hawser/cloud/config_reloader.h"
#include "hawser/http/client.h"
#include "plugins/openstack/api/names.h"
#include "plugins/openstack/instances/instances.h"
#include "plugins/openstack/load_balancers/annotations.h"
#include "plugins/openstack/load_balancers/load_balancers.h"
#include "plugins/openstack/routes/routes.h"
#include "plugins/openstack/volumes/volumes.h"

namespace hawser::openstack {
namespace {

// The host reads the capabilities once, and Nodes carry the region.
absl::Status CheckReload(const Config& running, const Config& next) {
  if (running.account.region == next.account.region &&
      running.balancers.enabled == next.balancers.enabled &&
      running.router_id.empty() == next.router_id.empty()) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      "changing region or enabled, or adding or removing router-id, needs a restart");
}

class OpenStackPlugin : public sdk::Plugin {
 public:
  explicit OpenStackPlugin(std::string user_agent) : user_agent_(std::move(user_agent)) {}

  absl::Status Load(const std::string& path) { return client_.Load(path); }

  [[nodiscard]] std::string EffectiveSettings() const override {
    const std::shared_ptr<Client> client = client_.Get();
    const Account& account = client->config().account;
    return absl::StrCat(client->config().effective_text, "; Keystone: ", account.auth_url,
                        "\n; credentials: ", account.method, "\n; endpoints: ", account.interface,
                        ", in ", account.region.empty() ? "any region" : Quoted(account.region),
                        "\n");
  }

  absl::Status Start() override {
    client_.Start();
    return absl::OkStatus();
  }

  absl::Status Describe(const pb::DescribeRequest& /*request*/,
                        pb::DescribeResponse& response) override {
    const std::shared_ptr<Client> client = client_.Get();
    response.set_name("openstack");
    response.add_provider_id_prefixes(std::string(kScheme));
    response.set_accepts_bare_provider_ids(true);
    pb::Capabilities& capabilities = *response.mutable_capabilities();
    capabilities.set_instances(true);
    capabilities.set_volumes(true);
    capabilities.set_dry_run(true);
    capabilities.set_routes(!client->config().router_id.empty());
    capabilities.set_load_balancers(client->config().balancers.enabled);
    if (capabilities.load_balancers()) {
      response.mutable_inputs()->set_node_labels(true);
      lb::Annotations().Describe(response);
    }
    pb::Limits& limits = *response.mutable_limits();
    // A batch lists the project's servers once, which takes Nova many seconds.
    limits.set_max_instances_per_call(1000);
    DurationToProto(absl::Minutes(2), limits.mutable_read_timeout());
    // Each is a slow write to the same router.
    limits.set_max_route_changes_per_call(50);
    return absl::OkStatus();
  }

  absl::Status GetInstances(sdk::CallContext& context, const pb::GetInstancesRequest& request,
                            pb::GetInstancesResponse& response) override {
    return instances_.Get(*client_.Get(), context, request, response);
  }

  absl::Status EnsureLoadBalancer(sdk::CallContext& context,
                                  const pb::EnsureLoadBalancersRequest& request,
                                  const pb::LoadBalancerSpec& spec,
                                  pb::EnsureLoadBalancersResponse& response) override {
    return balancers_.Ensure(*client_.Get(), context, spec.service(), request.nodes(), response);
  }

  absl::Status GetLoadBalancer(sdk::CallContext& context, const pb::GetLoadBalancerRequest& request,
                               pb::GetLoadBalancerResponse& response) override {
    return lb::LoadBalancers::Get(*client_.Get(), context, request.service(), response);
  }

  absl::Status DeleteLoadBalancer(sdk::CallContext& context,
                                  const pb::DeleteLoadBalancerRequest& request) override {
    return balancers_.Delete(*client_.Get(), context, request.service());
  }

  absl::Status ListRoutes(sdk::CallContext& context, const pb::ListRoutesRequest& request,
                          pb::ListRoutesResponse& response) override {
    return routes::List(*client_.Get(), context, request, response);
  }

  absl::Status ChangeRoutes(sdk::CallContext& context, const pb::ChangeRoutesRequest& request,
                            pb::ChangeRoutesResponse& response) override {
    return routes::Change(*client_.Get(), context, request, response);
  }

  absl::Status GetVolumeLabels(sdk::CallContext& context, const pb::GetVolumeLabelsRequest& request,
                               pb::GetVolumeLabelsResponse& response) override {
    return LocateVolume(*client_.Get(), context, request.volume(), response);
  }

 private:
  absl::StatusOr<std::shared_ptr<Client>> Open(const Config& config) const {
    HAWSER_ASSIGN_OR_RETURN(auto transport, http::Client::Create({.tls = config.account.tls}));
    return std::make_shared<Client>(config, std::move(transport), user_agent_);
  }

  const std::string user_agent_;
  Instances instances_;
  lb::LoadBalancers balancers_;
  cloud::ConfigReloader<Config, Client> client_{
      {.parse =
           [](absl::string_view text) {
             return ParseConfig(text, cloud::Environment::OfProcess());
           },
       .check_change = CheckReload,
       .open = [this](const Config& config) { return Open(config); },
       .warning = "Part of the config needs attention"}};
};

}  // namespace

absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(
    const std::string& config_path, const std::vector<std::string>& user_agents) {
  if (config_path.empty()) return absl::InvalidArgumentError("--cloud-config is required");
  std::string user_agent;
  for (const std::string& part : user_agents) user_agent += EscapeControls(part) + " ";
  absl::StrAppend(&user_agent, "hawser/", Version());
  auto plugin = std::make_unique<OpenStackPlugin>(std::move(user_agent));
  HAWSER_RETURN_IF_ERROR(plugin->Load(config_path));
  return plugin;
}

}  // namespace hawser::openstack
