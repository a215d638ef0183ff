#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/time/time.h"

#include "hawser/base/observers.h"
#include "host/kube/model/store.h"
#include "host/providers/plugin.h"

namespace hawser::host {

using NodePtr = kube::Store<kube::Node>::Ptr;

// Whether the plugin saw a living instance. Only that shows that it looks in the right account.
inline bool IsFound(pb::InstanceState state) {
  return state == pb::INSTANCE_STATE_RUNNING || state == pb::INSTANCE_STATE_STOPPED;
}

// What one plugin has said of one Node.
struct Sighting {
  pb::InstanceState state = pb::INSTANCE_STATE_UNSPECIFIED;  // Its last answer that was no error.
  bool failed = false;                                       // The last attempt ended in an error.
  bool claimed = false;         // It has found the instance, at some time.
  bool found_this_run = false;  // The present process has.
  absl::Time asked_at = absl::InfinitePast();
  // The start of the present process's unbroken run of "not found" answers.
  absl::Time missing_since = absl::InfiniteFuture();
};

struct NodeOwner {
  enum class State : uint8_t { kOwned, kForeign, kUndecided };

  State state = State::kForeign;
  std::optional<PluginId> owner;  // Set exactly when it is owned.
  // The described plugins that the Node's providerID and label allow.
  absl::InlinedVector<PluginId, 2> candidates;
  // A plugin that has never been described might be one too.
  bool undescribed_candidate = false;
  bool released = false;   // Foreign, by the label hawser/provider=none.
  bool misnamed = false;   // Foreign, by a label hawser/provider that names no attached plugin.
  bool contested = false;  // Undecided, since several plugins find it.

  [[nodiscard]] bool IsCandidate(PluginId plugin) const;
  // The Node is undecided, and may turn out to be this plugin's.
  [[nodiscard]] bool MayGoTo(PluginId plugin) const {
    return state == State::kUndecided && IsCandidate(plugin);
  }
};

// Decides which plugin owns each Node, from the plugins' descriptions and from what they have
// answered. It makes no call itself. For the executor's thread only.
class Ownership {
 public:
  Ownership(std::vector<Plugin*> plugins, kube::Store<kube::Node>& nodes);

  [[nodiscard]] NodeOwner OwnerOf(const kube::Node& node) const;
  [[nodiscard]] const Sighting& SightingOf(PluginId plugin, const kube::Node& node) const;
  // When the last call in which the plugin's present process found an instance began.
  [[nodiscard]] absl::Time last_found(PluginId plugin) const { return ledgers_[plugin].last_found; }
  // Counts the times that the plugin has come up. What was known before is checked again.
  [[nodiscard]] uint64_t epoch(PluginId plugin) const { return ledgers_[plugin].epoch; }

  // Up to `count` Nodes that the plugin ought to find and that `eligible` accepts, the most likely
  // first: Ready before not, and those that it has missed last, in turn.
  [[nodiscard]] std::vector<NodePtr> ExpectedNodes(
      PluginId plugin, size_t count, absl::FunctionRef<bool(const kube::Node&)> eligible) const;

  // Notes an answer from a call that began at `asked_at`. UNSPECIFIED stands for an error.
  void Record(PluginId plugin, const kube::Node& node, pb::InstanceState state,
              absl::Time asked_at);

  // Calls `handler` when an answer may have changed who owns a Node.
  Subscription OnAnswer(std::function<void(const kube::Node&)> handler) {
    return answers_.Add(std::move(handler));
  }
  // Calls `handler` when a plugin has come up, which may change who owns any Node.
  Subscription OnPluginUp(std::function<void(PluginId)> handler) {
    return ups_.Add(std::move(handler));
  }

 private:
  struct Ledger {
    absl::flat_hash_map<std::string, Sighting> by_uid;
    absl::Time last_found = absl::InfinitePast();
    std::string start_id;
    uint64_t epoch = 0;
  };

  [[nodiscard]] NodeOwner FindCandidates(const kube::Node& node) const;
  void DecideByAnswers(const kube::Node& node, NodeOwner& result) const;
  [[nodiscard]] bool IsExpected(PluginId plugin, const kube::Node& node) const;
  void PluginChanged(PluginId plugin);

  const std::vector<Plugin*> plugins_;
  kube::Store<kube::Node>& nodes_;
  std::vector<Ledger> ledgers_;
  Observers<const kube::Node&> answers_;
  Observers<PluginId> ups_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace hawser::host
