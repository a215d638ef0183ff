#include "host/app/host.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"
#include "hawser/base/log_flags.h"
#include "hawser/base/status.h"
#include "hawser/base/tuning.h"
#include "hawser/base/version.h"
#include "host/app/manager_settings.h"
#include "host/app/status.h"

namespace hawser::host {
namespace {

// At shutdown, how long calls to plugins may take to finish, and Events to be written.
constexpr absl::Duration kDrainLimit = absl::Seconds(3);
constexpr absl::Duration kFlushLimit = absl::Seconds(2);

Task<> KeepHeapSmall(Executor& executor) {
  while (true) {
    co_await Sleep(executor, absl::Seconds(2));
    ReturnFreeMemory();
  }
}

}  // namespace

std::vector<std::string> ChildArguments(const Options& options) {
  // Only what differs from the defaults, which a plugin with no SDK need not know as flags.
  std::vector<std::string> arguments;
  if (options.logging.verbosity != 0 || options.logging.format != LogFormat::kText) {
    arguments = LogArguments(options.logging);
  }
  if (!options.providers.cloud_config.empty()) {
    arguments.push_back(absl::StrCat("--cloud-config=", options.providers.cloud_config));
  }
  const std::vector<std::string>& extra = options.providers.plugin_args;
  arguments.insert(arguments.end(), extra.begin(), extra.end());
  return arguments;
}

absl::Status Host::Run() {
  HAWSER_RETURN_IF_ERROR(Assemble());
  tasks_.Spawn(Begin());
  tasks_.Spawn(KeepHeapSmall(loop_));
  loop_.Run();
  return outcome_.value_or(absl::OkStatus());
}

void Host::Stop() {
  loop_.Post([this] {
    LogInfo("Shutting down");
    End(absl::OkStatus());
  });
}

absl::Status Host::Assemble() {
  const ClientOptions& client = options_.client;
  HAWSER_ASSIGN_OR_RETURN(config_, kube::LoadConfig(client.kubeconfig, client.master));
  kube::ClusterSettings settings{
      .config = config_,
      .qps = client.qps.value_or(0),
      .use_service_account_credentials = client.use_service_account_credentials};
  settings.burst = client.burst.value_or(settings.burst);
  HAWSER_ASSIGN_OR_RETURN(cluster_, kube::Cluster::Create(std::move(settings), loop_));
  HAWSER_RETURN_IF_ERROR(AttachPlugins());
  if (options_.election.enabled) HAWSER_RETURN_IF_ERROR(CreateElector());

  Window::Views views{.plugins = PluginsAs<SocketPlugin>(),
                      .elector = elector_.get(),
                      .caches = [this] { return CachesHealth(); },
                      .status =
                          [this] {
                            return StatusJson({.identity = elector_ ? elector_->identity() : "",
                                               .holder = elector_ ? elector_->holder() : "",
                                               .manager = manager_.get(),
                                               .plugins = PluginsAs<Plugin>()});
                          }};
  window_ = std::make_unique<Window>(loop_, std::move(views));
  HAWSER_ASSIGN_OR_RETURN(server_, serving::Server::Start(options_, window_->Sources()));
  return absl::OkStatus();
}

absl::Status Host::AttachPlugins() {
  const ProviderOptions& providers = options_.providers;
  std::vector<AttachedPlugin> attached = providers.plugins;
  if (providers.starts_child()) {
    HAWSER_ASSIGN_OR_RETURN(
        supervisor_, Supervisor::Create(loop_, providers.cloud_provider, ChildArguments(options_)));
    attached.insert(attached.begin(), {providers.cloud_provider, supervisor_->socket()});
  }
  for (const AttachedPlugin& each : attached) {
    SocketPlugin& plugin = *plugins_.emplace_back(std::make_unique<SocketPlugin>(
        loop_, SocketPlugin::Settings{.name = each.name,
                                      .socket = each.socket,
                                      .cluster_name = providers.cluster_name,
                                      .call_timeout = providers.call_timeout}));
    subscriptions_.push_back(plugin.OnChange([this, &plugin, first = true]() mutable {
      if (plugin.health().ok()) CheckCapabilities(plugin, std::exchange(first, false));
    }));
  }
  return absl::OkStatus();
}

election::Settings Host::ElectionSettings() const {
  const ElectionOptions& flags = options_.election;
  return {.ns = flags.lease_namespace,
          .name = flags.lease_name,
          .identity = elector_ == nullptr ? "" : elector_->identity(),
          .lease_duration = flags.lease_duration,
          .renew_deadline = flags.renew_deadline,
          .retry_period = flags.retry_period};
}

absl::Status Host::CreateElector() {
  const election::Callbacks callbacks{
      .renewed = [this](absl::Time until) { loop_.Post([this, until] { Grant(until); }); },
      .started_leading = [this] { loop_.Post([this] { Lead(); }); },
      .lost =
          [this] {
            loop_.Post([this] { End(absl::AbortedError("another replica may lead now")); });
          },
      .outdone =
          [this](const std::string& successor) {
            loop_.Post([this, successor] { GiveWay(successor); });
          }};
  HAWSER_ASSIGN_OR_RETURN(elector_,
                          election::Elector::Create(config_, ElectionSettings(), callbacks));
  if (const absl::Duration grace = options_.election.plugin_down_grace;
      grace > absl::ZeroDuration()) {
    fitness_.emplace(
        loop_, PluginsAs<SocketPlugin>(), grace, [this] { return CachesHealth().ok(); },
        [this](const election::Fitness& fitness) { elector_->SetFitness(fitness); });
  }
  return absl::OkStatus();
}

absl::Status Host::CachesHealth() const {
  absl::Status health = Annotate(nodes_.health(), "Nodes");
  if (options_.controllers.enabled(Controller::kService)) {
    health.Update(Annotate(services_.health(), "Services"));
  }
  if (options_.controllers.enabled(Controller::kVolume)) {
    health.Update(Annotate(volumes_.health(), "PersistentVolumes"));
  }
  return health;
}

void Host::CheckCapabilities(const Plugin& plugin, bool first) {
  const ControllerOptions& flags = options_.controllers;
  const pb::Capabilities& has = plugin.capabilities();
  if (const absl::Status missing = CheckClusterCidr(flags, plugin); !missing.ok()) {
    // An upgrade of one plugin must not take the host down.
    first ? End(missing) : LogError(missing.message());
    return;
  }
  const std::pair<bool, absl::string_view> skipped[] = {
      {flags.enabled(Controller::kNode) && !has.instances(), "instances"},
      {flags.enabled(Controller::kService) && !has.load_balancers(), "load balancers"},
      {flags.enabled(Controller::kRoute) && !has.routes(), "routes"},
      {flags.enabled(Controller::kVolume) && !has.volumes(), "volumes"}};
  for (const auto& [lacks, what] : skipped) {
    if (lacks) {
      LogInfo(absl::StrCat("Plugin does not serve ", what, ", so that controller skips it"),
              {{"plugin", plugin.name()}});
    }
  }
}

Task<> Host::Begin() {
  // A replica whose own child cannot start must not take the Lease, even for a moment.
  if (supervisor_ != nullptr) {
    if (absl::Status started = co_await supervisor_->Start(*plugins_.front()); !started.ok()) {
      End(std::move(started));
    }
  }
  if (outcome_.has_value()) co_return;
  LogInfo("Starting hawser", {{"version", Version()}});
  for (const std::string& warning : options_.warnings) LogWarning(warning);
  cluster_->Watch(nodes_);
  if (options_.controllers.enabled(Controller::kService)) cluster_->Watch(services_);
  if (options_.controllers.enabled(Controller::kVolume)) cluster_->Watch(volumes_);
  if (elector_ == nullptr) {
    co_await LeadAlone();
  } else {
    elector_->Start();
  }
}

// With no Lease the plugins are still fenced, so that those of a frozen host stop.
Task<> Host::LeadAlone() {
  const ElectionOptions usual;
  loop_.Post([this] { Lead(); });
  while (true) {
    Grant(loop_.Now() + usual.renew_deadline);
    co_await Sleep(loop_, usual.retry_period);
  }
}

void Host::Grant(absl::Time until) {
  if (elector_ == nullptr) {
    for (const auto& plugin : plugins_) plugin->Grant(until);
    return;
  }
  if (outcome_.has_value()) return;
  if (!grants_.has_value()) {
    grants_.emplace(loop_, PluginsAs<SocketPlugin>(), config_, ElectionSettings(),
                    [this](absl::Status why) { End(std::move(why)); });
  }
  grants_->Renewed(until);
}

// It exits, as after a lost Lease, and so comes back as a standby with nothing left over.
void Host::GiveWay(const std::string& successor) {
  if (outcome_.has_value()) return;
  End(absl::AbortedError(
      absl::StrCat("gave way to ", successor, ", where plugins work that stay down here")));
  graceful_ = true;
}

void Host::Lead() {
  if (outcome_.has_value()) return;
  // The last leader may have acted on changes that a standby has not heard of.
  cluster_->Reconnect();
  const auto leading = [this] {
    return elector_ == nullptr || loop_.Now() < elector_->valid_until();
  };
  const auto watch_once = [this](auto& store) {
    return [this, &store] {
      if (watched_.insert(&store).second) cluster_->Watch(store);
    };
  };
  ManagedCluster cluster{
      .nodes = nodes_,
      .service_inputs = {.services = services_,
                         .slices = slices_,
                         .watch_slices = watch_once(slices_),
                         .pods = pods_,
                         .watch_pods = watch_once(pods_),
                         .config_maps = cluster_->config_maps()},
      .api = [this, leading](absl::string_view account) -> kube::Api& {
        return apis_.try_emplace(std::string(account), cluster_->api(account), leading)
            .first->second;
      },
      .events = [this](absl::string_view account, absl::string_view component)
          -> kube::EventRecorder& { return cluster_->recorder(account, component); }};
  cluster.volumes = &volumes_;
  whole_objects_.node_source = &nodes_;
  whole_objects_.service_source = &services_;
  whole_objects_.watch = [this] {
    cluster_->WatchWhole(whole_objects_.nodes, whole_objects_.services);
  };
  std::vector<Plugin*> plugins = PluginsAs<Plugin>();
  for (Plugin*& plugin : plugins)
    plugin = &supplied_plugins_.emplace_back(loop_, *plugin, whole_objects_);
  manager_ = std::make_unique<Manager>(loop_, std::move(cluster), plugins,
                                       ManagerSettingsFrom(options_, plugins));
}

void Host::End(absl::Status outcome) {
  if (outcome_.has_value()) return;
  graceful_ = outcome.ok();
  outcome_ = std::move(outcome);
  tasks_.Spawn(ShutDown());
}

// The Lease is released only after all work has stopped, so the next leader overlaps with nothing.
Task<> Host::ShutDown() {
  co_await Sleep(loop_, absl::ZeroDuration());  // Out of whichever part asked for it.
  manager_.reset();
  supplied_plugins_.clear();
  const absl::Time limit = loop_.Now() + (graceful_ ? kDrainLimit : absl::ZeroDuration());
  const auto writing = [](const auto& plugin) { return plugin->writing(); };
  while (std::any_of(plugins_.begin(), plugins_.end(), writing) && loop_.Now() < limit) {
    co_await Sleep(loop_, absl::Milliseconds(5));
  }
  for (const auto& plugin : plugins_) plugin->Disconnect();
  if (grants_.has_value()) grants_->Release();
  if (elector_ != nullptr) elector_->Release();
  if (graceful_) co_await cluster_->FlushEvents(kFlushLimit);
  if (supervisor_ != nullptr) co_await supervisor_->Stop();
  loop_.Stop();
}

}  // namespace hawser::host
