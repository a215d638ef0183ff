#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/controllers/common/controller.h"
#include "host/controllers/ipam/allocator.h"
#include "host/controllers/lifecycle/lifecycle_controller.h"
#include "host/controllers/manager/zone_metrics.h"
#include "host/controllers/node/node_controller.h"
#include "host/controllers/route/route_controller.h"
#include "host/controllers/service/service_controller.h"

namespace hawser::host {

// A controller with no settings does not run.
struct ManagerSettings {
  ProviderSettings providers;
  std::optional<NodeControllerSettings> node;
  std::optional<LifecycleControllerSettings> lifecycle;
  std::optional<ServiceControllerSettings> service;
  std::optional<RouteControllerSettings> route;
  std::optional<IpamSettings> ipam;
  bool volume = false;  // Needs ManagedCluster::volumes.
  uint64_t seed = 0;
};

// The cluster, as the controllers meet it.
struct ManagedCluster {
  kube::Store<kube::Node>& nodes;
  ServiceInputs service_inputs;
  // `account` is the ServiceAccount that upstream gives the controller.
  std::function<kube::Api&(absl::string_view account)> api;
  std::function<kube::EventRecorder&(absl::string_view account, absl::string_view component)>
      events;
  kube::Store<kube::PersistentVolume>* volumes = nullptr;  // For the volume controller.
};

// All that a leader does: it exists from winning the Lease until losing or releasing it. Each
// controller starts once the caches that it reads are current. For the executor's thread only.
class Manager {
 public:
  Manager(Executor& executor, ManagedCluster cluster, std::vector<Plugin*> plugins,
          ManagerSettings settings);
  ~Manager();

  // Those that have started, by upstream's short names.
  [[nodiscard]] const std::map<std::string, std::unique_ptr<RunningController>>& controllers()
      const {
    return controllers_;
  }
  [[nodiscard]] bool blind(PluginId plugin) const {
    return providers_ != nullptr && (*providers_)[plugin].sight.blind();
  }

 private:
  void StartWhatCan();
  template <typename Kind, typename... Args>
  void Start(const std::string& name, absl::string_view account, absl::string_view component,
             const Args&... args);

  Executor& executor_;
  const ManagedCluster cluster_;
  const std::vector<Plugin*> plugins_;
  const ManagerSettings settings_;
  std::unique_ptr<Providers> providers_;
  std::optional<ZoneMetrics> zone_metrics_;
  std::map<std::string, std::unique_ptr<RunningController>> controllers_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace hawser::host
