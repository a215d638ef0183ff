#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/controllers/common/controller.h"
#include "host/controllers/service/assignment.h"
#include "host/controllers/service/inputs.h"
#include "host/controllers/service/progress.h"
#include "host/controllers/service/reporter.h"
#include "host/controllers/service/sync.h"

namespace hawser::host {

struct ServiceControllerSettings {
  ServicePolicy policy;
  size_t concurrent_syncs = 256;  // For each plugin.
  DriftSettings drift;
};

// Keeps a load balancer for each Service that wants one, and none for any other. One reconcile runs
// for a name at a time, so no two calls for a Service ever overlap.
class ServiceController final : public RunningController {
 public:
  ServiceController(const ControllerContext& context, const ServiceInputs& inputs,
                    ServiceControllerSettings settings);

  [[nodiscard]] const WorkQueue& queue() const override { return queue_; }
  [[nodiscard]] const Problems& problems() const override { return reporter_.problems(); }

 private:
  void NoteChange(const ServicePtr& before, const ServicePtr& after);
  void BackendsChanged(PluginId plugin);
  void CachesChanged();
  // Makes the plugin's Services due at once, whatever their backoff.
  void StartOver(PluginId plugin);
  [[nodiscard]] WorkQueue::Lane LaneOf(const std::string& key) const;
  [[nodiscard]] Assignment AssignmentOf(const kube::Service& service,
                                        const Progress* progress) const;
  [[nodiscard]] const Progress* ProgressOf(const kube::Service& service) const;

  Task<Next> Reconcile(std::string key);
  Task<Next> ReconcileDeparted(const std::string& key);
  // Cleans up after one departed Service. Returns when to go on, or nothing once that is over.
  Task<std::optional<Next>> SeeOff(ServicePtr service);
  Task<Next> Act(ServicePtr service, Progress& progress, Assignment assignment);

  Task<Next> Serve(ServicePtr service, Progress& progress, Assignment assignment);
  Task<Next> CleanUp(ServicePtr service, Progress& progress, std::vector<PluginId> plugins);

  const ControllerContext context_;
  kube::Store<kube::Service>& services_;
  const ServiceControllerSettings settings_;
  ServiceReporter reporter_;
  DeclaredInputs inputs_;
  ServiceSync sync_;
  std::vector<uint64_t> epochs_;              // By plugin.
  std::map<std::string, Progress> progress_;  // By UID.
  // By key: Services that vanished while they may still have had a load balancer, as last seen.
  std::map<std::string, std::deque<ServicePtr>> departed_;
  bool had_gaps_ = false;  // In the cache of Nodes or of Services.
  WorkQueue queue_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace hawser::host
