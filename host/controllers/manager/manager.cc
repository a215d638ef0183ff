#include "host/controllers/manager/manager.h"

#include <utility>

#include "hawser/base/log.h"
#include "hawser/base/metrics.h"
#include "host/controllers/ipam/ipam_controller.h"
#include "host/controllers/volume/volume_controller.h"

namespace hawser::host {
namespace {

void SetRunning(absl::string_view controller, bool running) {
  static const Gauge gauge("running_managed_controllers", "1 while the controller runs.",
                           {"name", "manager"});
  gauge.Set({controller, "cloud-controller-manager"}, running ? 1 : 0);
}

}  // namespace

Manager::Manager(Executor& executor, ManagedCluster cluster, std::vector<Plugin*> plugins,
                 ManagerSettings settings)
    : executor_(executor),
      cluster_(std::move(cluster)),
      plugins_(std::move(plugins)),
      settings_(std::move(settings)) {
  subscriptions_.push_back(cluster_.nodes.OnSync([this] { StartWhatCan(); }));
  subscriptions_.push_back(cluster_.service_inputs.services.OnSync([this] { StartWhatCan(); }));
  if (settings_.volume) {
    subscriptions_.push_back(cluster_.volumes->OnSync([this] { StartWhatCan(); }));
  }
  StartWhatCan();
}

Manager::~Manager() {
  for (const auto& [name, controller] : controllers_) SetRunning(name, false);
}

template <typename Kind, typename... Args>
void Manager::Start(const std::string& name, absl::string_view account, absl::string_view component,
                    const Args&... args) {
  if (controllers_.contains(name)) return;
  const ControllerContext context{.executor = executor_,
                                  .nodes = cluster_.nodes,
                                  .providers = *providers_,
                                  .api = cluster_.api(account),
                                  .events = cluster_.events(account, component),
                                  .seed = settings_.seed + controllers_.size()};
  controllers_[name] = std::make_unique<Kind>(context, args...);
  SetRunning(name, true);
  LogInfo("Started controller", {{"controller", name}});
}

void Manager::StartWhatCan() {
  // A standby that was cut off has caches that are filled, but stale.
  if (!cluster_.nodes.health().ok()) return;
  if (providers_ == nullptr) {
    providers_ = std::make_unique<Providers>(
        executor_, plugins_, cluster_.nodes,
        cluster_.events("node-controller", "cloud-controller-manager"), settings_.providers);
    zone_metrics_.emplace(executor_, cluster_.nodes);
    // Whether the allocator runs may depend on a plugin's description.
    for (Plugin* plugin : plugins_) {
      subscriptions_.push_back(plugin->OnChange([this] { StartWhatCan(); }));
    }
  }
  if (settings_.node.has_value()) {
    Start<NodeController>("cloud-node", "node-controller", "cloud-node-controller",
                          *settings_.node);
  }
  if (settings_.lifecycle.has_value()) {
    Start<LifecycleController>("cloud-node-lifecycle", "node-controller",
                               "cloud-node-lifecycle-controller", *settings_.lifecycle);
  }
  if (settings_.ipam.has_value() && AllocatorRuns(*settings_.ipam, plugins_)) {
    Start<IpamController>("node-ipam", "node-controller", "cidrAllocator", *settings_.ipam);
  }
  if (settings_.volume && cluster_.volumes->health().ok()) {
    Start<VolumeController>("volume", "pvl-controller", "volume-label-controller",
                            cluster_.volumes);
  }
  if (settings_.route.has_value()) {
    Start<RouteController>("route", "route-controller", "route_controller", *settings_.route);
  }
  if (settings_.service.has_value() && cluster_.service_inputs.services.health().ok()) {
    Start<ServiceController>("service", "service-controller", "service-controller",
                             cluster_.service_inputs, *settings_.service);
  }
}

}  // namespace hawser::host
