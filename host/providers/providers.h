// The one layer through which controllers reach plugins. For the executor's thread only.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "absl/types/span.h"

#include "hawser/base/task.h"
#include "host/kube/model/api.h"
#include "host/providers/backends.h"
#include "host/providers/instance_batcher.h"
#include "host/providers/load_balancer_calls.h"
#include "host/providers/ownership.h"
#include "host/providers/plugin.h"
#include "host/providers/sight.h"

namespace hawser::host {

struct ProviderSettings {
  std::string cluster_name;
  // How often each plugin must show that it is not blind.
  absl::Duration sight_period = absl::Seconds(5);
};

// One plugin, with the queues and limits that are its alone.
struct Provider {
  Provider(Executor& executor, Plugin& attached, PluginId id, Ownership& ownership,
           kube::Store<kube::Node>& nodes, kube::EventRecorder& events,
           const ProviderSettings& settings);

  Plugin& plugin;
  InstanceBatcher instances;
  Sight sight;
  Backends backends;
  LoadBalancerCalls load_balancers;
};

// It exists while the host leads: a standby asks plugins nothing about the cloud.
class Providers {
 public:
  // REQUIRES: `nodes` is synced.
  Providers(Executor& executor, std::vector<Plugin*> plugins, kube::Store<kube::Node>& nodes,
            kube::EventRecorder& events, ProviderSettings settings);

  [[nodiscard]] size_t size() const { return providers_.size(); }
  Provider& operator[](PluginId id) { return *providers_[id]; }
  [[nodiscard]] const std::vector<Plugin*>& plugins() const { return plugins_; }
  [[nodiscard]] const std::string& cluster_name() const { return settings_.cluster_name; }
  Ownership& ownership() { return ownership_; }

  // The names of some plugins, joined by commas.
  [[nodiscard]] std::string NamesOf(absl::Span<const PluginId> ids) const;

  // Asks every candidate for a Node whether its instance exists, all at once. A candidate that has
  // no instances gives no answer.
  Task<std::vector<InstanceAnswer>> Check(NodePtr node, TraceContext caller);

  // Calls `handler` when a plugin has come up or is no longer blind: what failed may now work.
  [[nodiscard]] std::vector<Subscription> OnUsable(const std::function<void(PluginId)>& handler);

 private:
  const ProviderSettings settings_;
  const std::vector<Plugin*> plugins_;
  Ownership ownership_;
  std::vector<std::unique_ptr<Provider>> providers_;
};

}  // namespace hawser::host
