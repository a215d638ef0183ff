#include "host/providers/providers.h"

#include <utility>

#include "absl/strings/str_join.h"

namespace hawser::host {

Provider::Provider(Executor& executor, Plugin& attached, PluginId id, Ownership& ownership,
                   kube::Store<kube::Node>& nodes, kube::EventRecorder& events,
                   const ProviderSettings& settings)
    : plugin(attached),
      instances(executor, attached, id, ownership, settings.cluster_name),
      sight(executor, attached, id, ownership, instances, nodes, events, settings.sight_period),
      backends(executor, attached, id, ownership, nodes),
      load_balancers(executor, attached, sight, backends, settings.cluster_name) {}

Providers::Providers(Executor& executor, std::vector<Plugin*> plugins,
                     kube::Store<kube::Node>& nodes, kube::EventRecorder& events,
                     ProviderSettings settings)
    : settings_(std::move(settings)), plugins_(std::move(plugins)), ownership_(plugins_, nodes) {
  for (PluginId id = 0; id < plugins_.size(); ++id) {
    providers_.push_back(std::make_unique<Provider>(executor, *plugins_[id], id, ownership_, nodes,
                                                    events, settings_));
  }
}

std::string Providers::NamesOf(absl::Span<const PluginId> ids) const {
  return absl::StrJoin(
      ids, ", ", [this](std::string* out, PluginId id) { out->append(plugins_[id]->name()); });
}

Task<std::vector<InstanceAnswer>> Providers::Check(NodePtr node, TraceContext caller) {
  std::vector<Future<InstanceAnswer>> pending;
  for (const PluginId id : ownership_.OwnerOf(*node).candidates) {
    if (!plugins_[id]->capabilities().instances()) continue;
    pending.push_back(providers_[id]->instances.LookUp(node, pb::PURPOSE_CHECK, caller));
  }
  std::vector<InstanceAnswer> answers;
  answers.reserve(pending.size());
  for (Future<InstanceAnswer>& answer : pending) answers.push_back(co_await answer);
  co_return answers;
}

std::vector<Subscription> Providers::OnUsable(const std::function<void(PluginId)>& handler) {
  std::vector<Subscription> subscriptions;
  subscriptions.push_back(ownership_.OnPluginUp(handler));
  for (PluginId id = 0; id < size(); ++id) {
    subscriptions.push_back(providers_[id]->sight.OnRestored([handler, id] { handler(id); }));
  }
  return subscriptions;
}

}  // namespace hawser::host
