#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "absl/types/span.h"

#include "hawser/base/backoff.h"
#include "hawser/base/ip.h"
#include "host/controllers/common/controller.h"
#include "host/controllers/common/drift.h"
#include "host/controllers/route/missing_pod_cidrs.h"
#include "host/controllers/route/plan.h"

namespace hawser::host {

struct RouteControllerSettings {
  std::vector<Cidr> cluster_cidrs;  // Not empty.
  DriftSettings drift;              // For the passes that no change of a Node has called for.
};

// Keeps a route to each pod CIDR of each Node, through the Node's owner, and the Node's
// NetworkUnavailable condition. A pass for a plugin follows each change to its Nodes.
class RouteController final : public RunningController {
 public:
  RouteController(const ControllerContext& context, RouteControllerSettings settings);

  [[nodiscard]] const WorkQueue& queue() const override { return passes_; }
  [[nodiscard]] const Problems& problems() const override { return problems_; }

 private:
  // A destination whose last change did not finish.
  struct Unfinished {
    std::string node_uid;
    int failures = 0;
    absl::Time due;
  };
  struct Table {
    std::map<Cidr, Unfinished> unfinished;
    bool called_for = false;  // The next pass is more than a check for drift.
    absl::Time rested_at = absl::InfinitePast();
  };
  // One pass's progress.
  struct Pass {
    PluginId plugin;
    TraceContext trace;
    std::map<std::string, int> missing;  // By Node: how many of its routes are not there yet.
  };
  struct WantedCondition {
    std::string uid;
    bool routed = false;
  };

  void NodeChanged(const NodePtr& before, const NodePtr& after);
  void PassFor(PluginId plugin);
  void PassForAll();
  void PassForCandidatesOf(const kube::Node& node);
  [[nodiscard]] RouteFacts FactsFor(PluginId plugin) const;

  Task<Next> Reconcile(std::string plugin_name);
  Task<Next> RunPass(PluginId plugin);
  Task<absl::StatusOr<std::vector<RouteChange>>> Observe(Pass& pass);
  void ReportDrift(const Pass& pass, const std::vector<RouteChange>& changes);
  Task<> Change(Pass& pass, absl::Span<const RouteChange> batch);
  void Deleted(const Pass& pass, const pb::Route& route, const pb::Result& result) const;
  void Created(Pass& pass, const RouteChange& change, const pb::Result& result,
               absl::Duration took);
  void NoteUnfinished(PluginId plugin, const RouteChange& change, const pb::Result& result);

  void WantCondition(const kube::Node& node, bool routed);
  Task<Next> WriteCondition(std::string name);

  const ControllerContext context_;
  const RouteControllerSettings settings_;
  Jitter jitter_;
  Problems problems_;
  MissingPodCidrs missing_pod_cidrs_;
  std::vector<Table> tables_;  // By plugin.
  std::map<std::string, WantedCondition> wanted_conditions_;
  WorkQueue conditions_;
  WorkQueue passes_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace hawser::host
