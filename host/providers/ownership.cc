#include "host/providers/ownership.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"

#include "host/kube/model/names.h"
#include "host/providers/description.h"

namespace hawser::host {

bool NodeOwner::IsCandidate(PluginId plugin) const {
  return std::find(candidates.begin(), candidates.end(), plugin) != candidates.end();
}

Ownership::Ownership(std::vector<Plugin*> plugins, kube::Store<kube::Node>& nodes)
    : plugins_(std::move(plugins)), nodes_(nodes), ledgers_(plugins_.size()) {
  for (PluginId id = 0; id < plugins_.size(); ++id) {
    PluginChanged(id);
    subscriptions_.push_back(plugins_[id]->OnChange([this, id] { PluginChanged(id); }));
  }
  subscriptions_.push_back(nodes_.OnChange([this](const NodePtr& before, const NodePtr& after) {
    if (after != nullptr) return;
    for (Ledger& ledger : ledgers_) ledger.by_uid.erase(before->uid);
  }));
}

void Ownership::PluginChanged(PluginId plugin) {
  if (!plugins_[plugin]->health().ok()) return;
  Ledger& ledger = ledgers_[plugin];
  const std::string& start_id = plugins_[plugin]->description()->start_id();
  // A new process may have other credentials, so what the last one saw is no evidence for it.
  if (std::exchange(ledger.start_id, start_id) != start_id || start_id.empty()) {
    ledger.last_found = absl::InfinitePast();
    for (auto& [uid, sighting] : ledger.by_uid) sighting.found_this_run = false;
  }
  for (auto& [uid, sighting] : ledger.by_uid) sighting.missing_since = absl::InfiniteFuture();
  ++ledger.epoch;
  ups_.Notify(plugin);
}

const Sighting& Ownership::SightingOf(PluginId plugin, const kube::Node& node) const {
  static const Sighting never_asked;
  const auto found = ledgers_[plugin].by_uid.find(node.uid);
  return found == ledgers_[plugin].by_uid.end() ? never_asked : found->second;
}

NodeOwner Ownership::FindCandidates(const kube::Node& node) const {
  NodeOwner result;
  const absl::string_view named = node.labels.Get(kube::kProviderKey);
  result.released = absl::EqualsIgnoreCase(named, kube::kNoProvider);
  if (result.released) return result;
  result.misnamed = !named.empty();
  for (PluginId id = 0; id < plugins_.size(); ++id) {
    const Plugin& plugin = *plugins_[id];
    if (!named.empty() && !absl::EqualsIgnoreCase(named, plugin.name())) continue;
    result.misnamed = false;
    if (plugin.description() == nullptr) {
      result.undescribed_candidate = true;
    } else if (node.provider_id.empty()
                   ? plugin.capabilities().instances() || !named.empty()
                   : MatchesProviderId(*plugin.description(), node.provider_id)) {
      result.candidates.push_back(id);
    }
  }
  if (result.candidates.size() > 1) {
    // Among several, the one that finds it wins, which a plugin that cannot be asked never does.
    result.candidates.erase(
        std::remove_if(result.candidates.begin(), result.candidates.end(),
                       [this](PluginId id) { return !plugins_[id]->capabilities().instances(); }),
        result.candidates.end());
  }
  return result;
}

void Ownership::DecideByAnswers(const kube::Node& node, NodeOwner& result) const {
  absl::InlinedVector<PluginId, 2> finders;
  absl::InlinedVector<PluginId, 2> past_finders;
  for (const PluginId id : result.candidates) {
    const Sighting& sighting = SightingOf(id, node);
    if (sighting.state == pb::INSTANCE_STATE_UNSPECIFIED) {
      result.state = NodeOwner::State::kUndecided;
      return;
    }
    if (IsFound(sighting.state)) finders.push_back(id);
    if (sighting.claimed) past_finders.push_back(id);
  }
  // A Node does not turn foreign because its owner has lost sight of it.
  if (finders.empty()) finders = past_finders;
  if (finders.size() == 1) result.owner = finders.front();
  if (finders.size() > 1) {
    result.state = NodeOwner::State::kUndecided;
    result.contested = true;
  }
}

NodeOwner Ownership::OwnerOf(const kube::Node& node) const {
  NodeOwner result = FindCandidates(node);
  const bool sole = result.candidates.size() == 1 &&
                    (!node.provider_id.empty() ||
                     !plugins_[result.candidates.front()]->capabilities().instances());
  if (!sole) {
    DecideByAnswers(node, result);
  } else if (SightingOf(result.candidates.front(), node).state != pb::INSTANCE_STATE_NOT_MANAGED) {
    result.owner = result.candidates.front();
  }
  if (result.owner.has_value()) {
    result.state = NodeOwner::State::kOwned;
  } else if (result.undescribed_candidate) {
    result.state = NodeOwner::State::kUndecided;
  }
  return result;
}

bool Ownership::IsExpected(PluginId plugin, const kube::Node& node) const {
  const NodeOwner owner = OwnerOf(node);
  if (owner.owner.has_value()) return owner.owner == plugin;
  const pb::InstanceState state = SightingOf(plugin, node).state;
  if (!owner.IsCandidate(plugin) || state == pb::INSTANCE_STATE_NOT_MANAGED) return false;
  // Its providerID says that it is some candidate's, yet none finds it: each may be blind.
  return IsFound(state) || (!node.provider_id.empty() && owner.state == NodeOwner::State::kForeign);
}

std::vector<NodePtr> Ownership::ExpectedNodes(
    PluginId plugin, size_t count, absl::FunctionRef<bool(const kube::Node&)> eligible) const {
  using Rank = std::tuple<absl::Time, bool, size_t>;  // Last missed, not Ready, order by name.
  std::vector<std::pair<Rank, const NodePtr*>> ranked;
  size_t ideal = 0;
  for (const auto& [name, node] : nodes_.objects()) {
    if (ideal >= count) break;
    if (!eligible(*node) || !IsExpected(plugin, *node)) continue;
    const Sighting& sighting = SightingOf(plugin, *node);
    const bool doubted =
        sighting.failed || !(IsFound(sighting.state) || sighting.asked_at == absl::InfinitePast());
    if (!doubted && kube::IsReady(*node)) ++ideal;
    ranked.emplace_back(Rank(doubted ? sighting.asked_at : absl::InfinitePast(),
                             !kube::IsReady(*node), ranked.size()),
                        &node);
  }
  std::sort(ranked.begin(), ranked.end());
  ranked.resize(std::min(count, ranked.size()));
  std::vector<NodePtr> nodes;
  nodes.reserve(ranked.size());
  for (const auto& [rank, node] : ranked) nodes.push_back(*node);
  return nodes;
}

void Ownership::Record(PluginId plugin, const kube::Node& node, pb::InstanceState state,
                       absl::Time asked_at) {
  Ledger& ledger = ledgers_[plugin];
  if (IsFound(state)) ledger.last_found = std::max(ledger.last_found, asked_at);
  const NodePtr current = nodes_.Find(node.name, node.uid);
  // An answer is stale if a later call has overtaken it.
  if (current == nullptr || asked_at < SightingOf(plugin, node).asked_at) return;
  const NodeOwner before = OwnerOf(*current);

  Sighting& sighting = ledger.by_uid[node.uid];
  const Sighting old = sighting;
  sighting.asked_at = asked_at;
  sighting.failed = state == pb::INSTANCE_STATE_UNSPECIFIED;
  sighting.missing_since = state == pb::INSTANCE_STATE_NOT_FOUND
                               ? std::min(sighting.missing_since, asked_at)
                               : absl::InfiniteFuture();
  if (!sighting.failed) sighting.state = state;
  if (IsFound(state)) sighting.found_this_run = true;
  if (IsFound(state) || state == pb::INSTANCE_STATE_TERMINATED) sighting.claimed = true;
  if (state == pb::INSTANCE_STATE_NOT_MANAGED) sighting.claimed = false;

  const bool news = old.state != sighting.state || old.asked_at == absl::InfinitePast();
  if (news && (!before.owner.has_value() || OwnerOf(*current).owner != before.owner)) {
    answers_.Notify(*current);
  }
}

}  // namespace hawser::host
