#pragma once

#include <memory>
#include <string>

#include "absl/strings/string_view.h"

#include "host/controllers/common/controller.h"
#include "host/controllers/service/progress.h"

namespace hawser::host {

// The service controller's voice: its Events, log lines and metrics. Runbooks and dashboards match
// their words, which are upstream's.
class ServiceReporter {
 public:
  explicit ServiceReporter(const ControllerContext& context);

  void Ensuring(const kube::Service& service, const Provider& provider, Occasion occasion);
  void Ensured(const kube::Service& service, const Provider& provider, Occasion occasion,
               const LoadBalancerAnswer& answer, absl::Duration took);
  // The answer of a dry run that looked for drift.
  void Checked(const kube::Service& service, const Provider& provider,
               const LoadBalancerAnswer& answer);
  void Deleting(const kube::Service& service);
  void Deleted(const kube::Service& service);
  void Pending(const kube::Service& service, const pb::Result& result);
  // `step` is such as "failed to ensure load balancer".
  void Failed(const kube::Service& service, absl::string_view step,
              const LoadBalancerAnswer& answer);
  void FailedForDeparted(const kube::Service& service, const pb::Result& result);
  void NotServed(const kube::Service& service, absl::string_view why);
  void Forget(const std::string& key) { problems_.Clear(key); }

  // Hold the result during an update of backends. Updates that overlap are timed as one sync.
  std::shared_ptr<void> JoinNodeSync();

  // Keeps the gauge of load balancers by state.
  static void PhaseChanged(Progress::Phase from, Progress::Phase to);

  [[nodiscard]] const Problems& problems() const { return problems_; }

 private:
  void Normal(const kube::Service& service, absl::string_view reason, absl::string_view message);
  void Warning(const kube::Service& service, absl::string_view reason, absl::string_view message);
  void BackendsUpdated(const kube::Service& service, const Provider& provider,
                       const LoadBalancerAnswer& answer, absl::Duration took);

  Executor& executor_;
  kube::EventRecorder& events_;
  std::weak_ptr<void> node_sync_;
  Problems problems_;
};

}  // namespace hawser::host
