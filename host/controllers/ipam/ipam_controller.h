#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "host/controllers/common/controller.h"
#include "host/controllers/common/patch.h"
#include "host/controllers/ipam/allocator.h"
#include "host/work/permits.h"

namespace hawser::host {

// Gives pod CIDRs to the Nodes that a plugin owns. plan.h says why none is given twice.
class IpamController final : public RunningController {
 public:
  IpamController(const ControllerContext& context, const IpamSettings& settings);

  [[nodiscard]] const WorkQueue& queue() const override { return queue_; }
  [[nodiscard]] const Problems& problems() const override { return problems_; }

 private:
  using Chooser = std::function<absl::StatusOr<std::vector<Cidr>>(const kube::Node&)>;

  void NodeChanged(const NodePtr& before, const NodePtr& after);
  void Consider(const kube::Node& node);
  void WakeStarved();
  void CountChange(const NodePtr& before, const NodePtr& after);
  void PublishUsage();
  [[nodiscard]] std::optional<PluginId> OwnerOf(const kube::Node& node) const;
  [[nodiscard]] bool KeepsNetworkCondition(PluginId plugin) const;

  Task<Next> Reconcile(std::string name);
  Task<Next> AskCloud(NodePtr node, PluginId plugin);
  Task<Next> Allocate(NodePtr node, PluginId plugin, Chooser choose);
  Task<Next> MarkNetworkAvailable(NodePtr node, PluginId plugin, const pb::Instance& instance);
  Task<absl::Status> WriteIfOwned(NodePtr node, PluginId plugin,
                                  std::function<absl::StatusOr<Patch>(const kube::Node&)> plan);
  void Report(const kube::Node& node, absl::string_view upstream_reason, const absl::Status& why);

  const ControllerContext context_;
  const IpamSettings settings_;
  Allocator allocator_;
  Problems problems_;
  std::set<std::string> starved_;  // Nodes that wait for addresses to come free.
  uint64_t releases_seen_ = 0;
  Semaphore writing_;
  Timer usage_timer_;
  WorkQueue queue_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace hawser::host
