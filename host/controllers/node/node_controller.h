#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"

#include "host/controllers/common/controller.h"
#include "host/controllers/node/plan.h"
#include "host/work/permits.h"

namespace hawser::host {

struct NodeControllerSettings {
  // How many Nodes are written at once, when they join and when they are refreshed.
  size_t concurrent_syncs = 32;
  size_t concurrent_refreshes = 8;
  absl::Duration refresh_period = absl::Minutes(5);
  // Also initialise Nodes that have neither the taint nor a providerID.
  bool adopt_untainted = false;
  bool omit_beta_labels = false;
  bool refresh_labels = false;
};

// Initialises tainted Nodes from their instances, and keeps the addresses of the others current.
class NodeController final : public RunningController {
 public:
  NodeController(const ControllerContext& context, const NodeControllerSettings& settings);

  [[nodiscard]] const WorkQueue& queue() const override { return queue_; }
  [[nodiscard]] const Problems& problems() const override { return problems_; }

 private:
  void NodeChanged(const NodePtr& before, const NodePtr& after);
  void RefreshAll();
  [[nodiscard]] WorkQueue::Lane LaneOf(const std::string& name) const;
  [[nodiscard]] std::string OwnerLabel(const kube::Node& node) const;
  [[nodiscard]] bool StillOwnedBy(PluginId plugin, const kube::Node& node) const;
  [[nodiscard]] absl::StatusOr<Instance> Read(const InstanceAnswer& answer,
                                              const kube::Node& node) const;

  Task<Next> Reconcile(std::string name);
  Task<Next> Initialize(NodePtr node);
  Task<absl::StatusOr<PluginId>> ChoosePlugin(NodePtr node, TraceContext trace);
  Task<absl::Status> WriteUpdate(NodePtr node, const InstanceAnswer& answer);
  Task<absl::Status> WriteInitialization(NodePtr node, const InstanceAnswer& answer);
  Task<Next> Maintain(NodePtr node, NodeOwner owner);
  Task<absl::Status> Refresh(NodePtr node, PluginId plugin);
  Next StillTainted(const kube::Node& node, const absl::Status& why, Next next = Next::Retry());

  const ControllerContext context_;
  const NodeControllerSettings settings_;
  Problems problems_;
  absl::flat_hash_set<std::string> refresh_due_;
  Semaphore initializing_;
  Semaphore refreshing_;
  Timer refresh_timer_;
  WorkQueue queue_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace hawser::host
