#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "host/controllers/common/controller.h"
#include "host/controllers/lifecycle/verdict.h"
#include "host/work/permits.h"

namespace hawser::host {

struct LifecycleControllerSettings {
  absl::Duration period = absl::Seconds(5);
  absl::Duration not_found_grace = absl::Minutes(5);
  // How many Nodes are tainted or deleted at once.
  size_t concurrent_writes = 16;
  // The out-of-service taint comes and goes with the shutdown taint.
  bool out_of_service = false;
};

// Checks the instances of Nodes that are not Ready: taints those that are stopped, and deletes
// those that are gone. Decide() holds the rules.
class LifecycleController final : public RunningController {
 public:
  LifecycleController(const ControllerContext& context,
                      const LifecycleControllerSettings& settings);

  [[nodiscard]] const WorkQueue& queue() const override { return queue_; }
  [[nodiscard]] const Problems& problems() const override { return problems_; }

 private:
  // A Node that is not Ready.
  struct Suspect {
    absl::Time unchanged_since;
    absl::Time due;
    pb::InstanceState state = pb::INSTANCE_STATE_UNSPECIFIED;
    bool checking = false;
  };

  void NodeChanged(const NodePtr& before, const NodePtr& after);
  void Pass();
  void PlanNextCheck(const std::string& name, const std::vector<InstanceAnswer>& answers,
                     const Verdict& verdict);
  void ReportFailure(const kube::Node& node, const std::vector<InstanceAnswer>& answers);
  void SetBlocked(const kube::Node& node, const Verdict& verdict);

  Task<Next> Reconcile(std::string name);
  Task<Case> Gather(NodePtr node, const std::vector<InstanceAnswer>& answers);
  Task<absl::Status> SetShutdownTaint(NodePtr node, bool wanted);
  Task<> Delete(NodePtr asked, const Case& facts);

  const ControllerContext context_;
  const LifecycleControllerSettings settings_;
  Problems problems_;  // Deletions that are blocked.
  Problems failures_;  // Checks that got no answer.
  std::map<std::string, Suspect> suspects_;
  Semaphore writing_;
  Timer pass_timer_;
  WorkQueue queue_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace hawser::host
