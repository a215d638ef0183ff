#pragma once

#include <string>
#include <vector>

#include "hawser/base/backoff.h"
#include "host/controllers/common/controller.h"
#include "host/controllers/common/drift.h"
#include "host/controllers/service/assignment.h"
#include "host/controllers/service/inputs.h"
#include "host/controllers/service/progress.h"
#include "host/controllers/service/reporter.h"
#include "host/work/permits.h"

namespace hawser::host {

// The steps that bring one Service and the cloud into line, once the controller has found that they
// are due: marks, plugin calls, and the publishing of results.
class ServiceSync {
 public:
  struct Work {
    ServicePtr service;
    Progress& progress;
    Occasion occasion;
    Surroundings surroundings;
  };

  ServiceSync(const ControllerContext& context, const ServiceInputs& inputs, DriftSettings drift,
              ServiceReporter& reporter);

  // With no `inputs`, it only publishes why.
  Task<Next> Serve(Work work, Assignment assignment, absl::StatusOr<OwnInputs> inputs);
  Task<Next> CleanUp(Work work, std::vector<PluginId> plugins);
  // Puts the finalizer and the owner's name on, or back.
  Task<absl::Status> Mark(const kube::Service& service, PluginId owner);
  static void SetPhase(Progress& progress, Progress::Phase phase);

 private:
  struct Attempt {
    ServicePtr service;
    Progress& progress;
    Occasion occasion;
    Span& span;
  };

  Task<Next> Ensure(const Attempt& attempt, const Assignment& assignment, OwnInputs inputs);
  Task<LoadBalancerAnswer> Move(const Attempt& attempt, PluginId from, PluginId to,
                                pb::LoadBalancerSpec spec);
  Task<LoadBalancerAnswer> DeleteAt(const Attempt& attempt, PluginId plugin);
  Task<> ReportDrift(const Attempt& attempt, Provider& provider, pb::LoadBalancerSpec spec);
  Next ScheduleDriftCheck(Progress& progress);
  Task<absl::Status> SetGates(const LoadBalancerAnswer& answer, const GatedPods& shown,
                              const Plugin& plugin);

  template <typename Plan>
  Task<absl::Status> WriteService(const kube::Service& service, Plan plan);
  // Raises the plugin's Events, and refuses an update that is not valid.
  void Vet(const Attempt& attempt, PluginId plugin, LoadBalancerAnswer& answer) const;
  // Publishes a result that is pending or failed, and says when to try again.
  Task<Next> Unfinished(const Attempt& attempt, std::string step, LoadBalancerAnswer answer);
  void Begin(const Attempt& attempt, const Surroundings& surroundings) const;

  const ControllerContext context_;
  kube::Store<kube::Service>& services_;
  kube::Store<kube::Pod>& pods_;
  const DriftSettings drift_;
  Jitter jitter_;
  ServiceReporter& reporter_;
  Semaphore writing_;
};

}  // namespace hawser::host
