#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hawser/base/backoff.h"
#include "host/controllers/common/controller.h"
#include "host/controllers/service/assignment.h"
#include "host/controllers/service/endpoints.h"
#include "host/controllers/service/progress.h"
#include "host/controllers/service/reporter.h"
#include "host/work/permits.h"

namespace hawser::host {

struct ServiceControllerSettings {
  ServicePolicy policy;
  size_t concurrent_syncs = 256;                          // For each plugin.
  absl::Duration drift_check_period = absl::Minutes(10);  // Zero is never.
};

struct ServiceInputs {
  kube::Store<kube::Service>& services;  // Synced.
  kube::Store<kube::EndpointSlice>& slices;
  std::function<void()> watch_slices;  // May be called more than once.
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
  // One attempt to bring a Service and the cloud into line.
  struct Attempt {
    ServicePtr service;
    Progress& progress;
    Occasion occasion;
    Span& span;
  };

  void ServiceChanged(const ServicePtr& before, const ServicePtr& after);
  void BackendsChanged(PluginId plugin);
  [[nodiscard]] WorkQueue::Lane LaneOf(const std::string& key) const;
  [[nodiscard]] Assignment AssignmentOf(const kube::Service& service,
                                        const Progress* progress) const;
  [[nodiscard]] const Progress* ProgressOf(const kube::Service& service) const;

  Task<Next> Reconcile(std::string key);
  Task<Next> ReconcileDeparted(const std::string& key);
  Task<Next> Act(ServicePtr service, Progress& progress, Assignment assignment);

  Task<Next> Serve(ServicePtr service, Progress& progress, Assignment assignment);
  Task<Next> Ensure(const Attempt& attempt, const Assignment& assignment,
                    pb::LoadBalancerSpec spec);
  Task<LoadBalancerAnswer> Move(const Attempt& attempt, PluginId from, PluginId to,
                                pb::LoadBalancerSpec spec);
  Task<Next> CleanUp(ServicePtr service, Progress& progress, std::vector<PluginId> plugins);
  Task<LoadBalancerAnswer> DeleteAt(const Attempt& attempt, PluginId plugin);

  template <typename Plan>
  Task<absl::Status> WriteService(const kube::Service& service, Plan plan);
  Task<absl::Status> Mark(const kube::Service& service, PluginId owner);
  // Raises the plugin's Events, and refuses an update that is not valid.
  void Vet(const Attempt& attempt, PluginId plugin, LoadBalancerAnswer& answer) const;
  // Publishes a result that is pending or failed, and says when to try again.
  Task<Next> Unfinished(const Attempt& attempt, std::string step, LoadBalancerAnswer answer);
  void Begin(const Attempt& attempt, const Surroundings& surroundings) const;
  static void SetPhase(Progress& progress, Progress::Phase phase);

  const ControllerContext context_;
  kube::Store<kube::Service>& services_;
  const ServiceControllerSettings settings_;
  Jitter jitter_;
  ServiceReporter reporter_;
  EndpointIndex endpoints_;
  std::vector<uint64_t> epochs_;              // By plugin.
  std::map<std::string, Progress> progress_;  // By UID.
  // By key: Services that vanished while they may still have had a load balancer, as last seen.
  std::map<std::string, std::deque<ServicePtr>> departed_;
  Semaphore writing_;
  WorkQueue queue_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace hawser::host
