#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

#include "hawser/base/executor.h"
#include "hawser/base/observers.h"
#include "host/providers/ownership.h"

namespace hawser::host {

// Whether load balancers should send traffic to a Node, whoever owns it. Readiness and cordons do
// not count: health checks see to those, and much sooner.
bool IsBackend(const kube::Node& node);

// The Nodes that one plugin's load balancers are given. For the executor's thread only.
class Backends {
 public:
  struct Summary {
    // Differs when the backends do, in a way that the plugin cares about.
    size_t digest = 0;
    size_t count = 0;
  };

  Backends(Executor& executor, Plugin& plugin, PluginId id, Ownership& ownership,
           kube::Store<kube::Node>& nodes);

  const Summary& summary();
  // Fails while Nodes may be missing that load balancers have been given.
  [[nodiscard]] absl::Status CheckComplete() const;
  // Adds the plugin's Nodes, sorted by name.
  void AddTo(pb::EnsureLoadBalancersRequest& request) const;
  // The names of the first `count` backends.
  [[nodiscard]] std::vector<std::string> Names(size_t count) const;

  // Calls `handler`, once for a burst, when load balancers should be updated.
  Subscription OnChange(std::function<void()> handler) { return changes_.Add(std::move(handler)); }

 private:
  enum class Role : uint8_t { kNone, kOwned, kUndecided };

  [[nodiscard]] Role RoleOf(const kube::Node& node) const;
  [[nodiscard]] bool Serves(const kube::Node& node) const;
  [[nodiscard]] size_t DigestOf(const NodePtr& node) const;
  void NodeChanged(const NodePtr& before, const NodePtr& after);
  void Changed();

  Plugin& plugin_;
  const PluginId id_;
  Ownership& ownership_;
  kube::Store<kube::Node>& nodes_;
  std::optional<Summary> summary_;
  Observers<> changes_;
  Timer notifying_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace hawser::host
