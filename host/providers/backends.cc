#include "host/providers/backends.h"

#include <algorithm>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"

#include "host/kube/model/names.h"
#include "host/providers/convert.h"

namespace hawser::host {
namespace {

// Any value excludes the Node but those that Go reads as false.
bool IsExcluded(const kube::Node& node) {
  constexpr absl::string_view kFalse[] = {"0", "f", "F", "false", "False", "FALSE"};
  const auto value = node.labels.Find(kube::kExcludeFromLoadBalancersLabel);
  return value.has_value() &&
         std::find(std::begin(kFalse), std::end(kFalse), *value) == std::end(kFalse);
}

}  // namespace

bool IsBackend(const kube::Node& node) {
  return !node.deleting && !IsExcluded(node) && !kube::HasTaint(node, kube::kAutoscalerTaint) &&
         !(kube::IsUninitialized(node) && node.provider_id.empty());
}

Backends::Backends(Executor& executor, Plugin& plugin, PluginId id, Ownership& ownership,
                   kube::Store<kube::Node>& nodes)
    : plugin_(plugin), id_(id), ownership_(ownership), nodes_(nodes), notifying_(executor) {
  subscriptions_.push_back(nodes_.OnChange(
      [this](const NodePtr& before, const NodePtr& after) { NodeChanged(before, after); }));
  subscriptions_.push_back(ownership_.OnAnswer([this](const kube::Node& node) {
    if (IsBackend(node)) Changed();
  }));
  subscriptions_.push_back(ownership_.OnPluginUp([this](PluginId /*plugin*/) { Changed(); }));
}

// An initialised Node that is undecided stays with each candidate that has not disowned it. One
// that the plugin has yet to be asked about has only just joined, and is in no load balancer.
Backends::Role Backends::RoleOf(const kube::Node& node) const {
  const NodeOwner owner = ownership_.OwnerOf(node);
  if (owner.owner == id_) return Role::kOwned;
  if (!owner.MayGoTo(id_) || kube::IsUninitialized(node)) return Role::kNone;
  const Sighting& sighting = ownership_.SightingOf(id_, node);
  const bool unanswered = sighting.failed && sighting.state == pb::INSTANCE_STATE_UNSPECIFIED;
  return sighting.claimed || unanswered ? Role::kUndecided : Role::kNone;
}

bool Backends::Serves(const kube::Node& node) const {
  return IsBackend(node) && RoleOf(node) != Role::kNone;
}

size_t Backends::DigestOf(const NodePtr& node) const {
  if (node == nullptr || !Serves(*node)) return 0;
  size_t digest = absl::HashOf(node->name, node->uid, node->provider_id, RoleOf(*node));
  for (const kube::NodeAddress& address : node->addresses) {
    digest = absl::HashOf(digest, address.type, address.address);
  }
  const pb::Inputs& inputs = plugin_.description()->inputs();
  if (inputs.node_labels()) digest = absl::HashOf(digest, node->labels);
  if (inputs.node_readiness()) digest = absl::HashOf(digest, node->ready, node->unschedulable);
  return digest;
}

const Backends::Summary& Backends::summary() {
  if (summary_.has_value()) return *summary_;
  Summary summary;
  for (const auto& [name, node] : nodes_.objects()) {
    if (const size_t digest = DigestOf(node); digest != 0) {
      summary = {absl::HashOf(summary.digest, digest), summary.count + 1};
    }
  }
  return summary_.emplace(summary);
}

absl::Status Backends::CheckComplete() const {
  if (!nodes_.has_gaps()) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("the Nodes cannot be read: ", nodes_.health().message()));
}

void Backends::AddTo(pb::EnsureLoadBalancersRequest& request) const {
  for (const auto& [name, node] : nodes_.objects()) {
    const Role role = RoleOf(*node);
    if (role == Role::kNone) continue;
    pb::Node* entry = request.add_nodes();
    ToProto(*node, entry);
    entry->set_backend(IsBackend(*node));
    entry->set_undecided(role == Role::kUndecided);
  }
}

std::vector<std::string> Backends::Names(size_t count) const {
  std::vector<std::string> names;
  for (const auto& [name, node] : nodes_.objects()) {
    if (names.size() == count) break;
    if (Serves(*node)) names.push_back(name);
  }
  return names;
}

void Backends::NodeChanged(const NodePtr& before, const NodePtr& after) {
  // What the plugins said of a deleted Node is forgotten already, so its role cannot be told.
  if (after == nullptr) return Changed();
  if (DigestOf(before) == DigestOf(after)) return;
  // The autoscaler's taint starts no update, so that connections can drain; the next one drops the
  // Node.
  if (before != nullptr && kube::HasTaint(*after, kube::kAutoscalerTaint)) return summary_.reset();
  Changed();
}

void Backends::Changed() {
  summary_.reset();
  if (!notifying_.waiting()) notifying_.Start(absl::ZeroDuration(), [this] { changes_.Notify(); });
}

}  // namespace hawser::host
