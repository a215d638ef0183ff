#include "host/controllers/node/node_controller.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/log.h"
#include "hawser/base/metrics.h"
#include "hawser/base/status.h"
#include "host/controllers/common/object_update.h"
#include "host/controllers/common/write.h"
#include "host/kube/model/names.h"
#include "host/providers/description.h"
#include "host/providers/result.h"

namespace hawser::host {
namespace {

// Enough Nodes in flight to keep the writers busy while the next calls are made, and few enough
// that their answers take little memory.
constexpr size_t kNodesInFlight = 400;
constexpr size_t kNodesPerWave = 100;
constexpr const char* kRefreshProblem = "FailedToUpdateAddresses";

struct NodeMetrics {
  Gauge uninitialized{"hawser_nodes_uninitialized", "Nodes that have the uninitialized taint."};
  Histogram taint_delay{"node_controller_cloud_provider_taint_removal_delay_seconds",
                        "Time from a Node's creation until its taint was lifted.",
                        ExponentialBuckets(1, 4, 6)};
  Histogram sync_delay{"node_controller_initial_node_sync_delay_seconds",
                       "Time from a Node's creation until it was initialised.",
                       ExponentialBuckets(1, 4, 6)};
};

const NodeMetrics& Metrics() {
  static const NodeMetrics metrics;
  return metrics;
}

int Tainted(const NodePtr& node) { return node != nullptr && kube::IsUninitialized(*node) ? 1 : 0; }

// Why an answer cannot initialise or refresh a Node; OK if it can.
absl::Status WhyUnusable(const InstanceAnswer& answer, const std::string& plugin) {
  switch (answer.state()) {
    case pb::INSTANCE_STATE_RUNNING:
    case pb::INSTANCE_STATE_STOPPED:
      return absl::OkStatus();
    case pb::INSTANCE_STATE_TERMINATED:
      return absl::FailedPreconditionError(
          absl::StrCat("plugin ", plugin, " reports that the instance is terminated"));
    case pb::INSTANCE_STATE_NOT_FOUND:
      return absl::FailedPreconditionError(absl::StrCat("instance not found by plugin ", plugin));
    case pb::INSTANCE_STATE_NOT_MANAGED:
      return absl::FailedPreconditionError(
          absl::StrCat("plugin ", plugin,
                       " does not manage it; if no cloud does, label it hawser/provider=none"));
    default:
      return absl::UnavailableError(answer.instance.result().message());
  }
}

// What will not be written is no reason to refuse the rest.
void KeepOnlyAddresses(pb::Instance& instance) {
  pb::Instance kept;
  kept.set_state(instance.state());
  kept.mutable_addresses()->Swap(instance.mutable_addresses());
  instance = std::move(kept);
}

void WarnOfInvalidLabels(const kube::Node& node, const Instance& instance,
                         kube::EventRecorder& events) {
  if (instance.invalid_labels.empty()) return;
  events.Record(node.ref(), kube::EventType::kWarning, "InvalidLabel",
                absl::StrCat("Skipped the cloud's labels whose key or value is not valid: ",
                             absl::StrJoin(instance.invalid_labels, ", ")));
}

absl::Status WhyNoCandidate(const kube::Node& node, const NodeOwner& owner) {
  const absl::string_view named = node.labels.Get(kube::kProviderKey);
  return absl::FailedPreconditionError(absl::StrCat(
      "no attached plugin serves ",
      node.provider_id.empty() ? "it" : absl::StrCat("the providerID \"", node.provider_id, "\""),
      named.empty() ? "" : absl::StrCat(" under the label hawser/provider=", named),
      owner.undescribed_candidate ? "" : "; if no cloud does, label it hawser/provider=none"));
}

}  // namespace

NodeController::NodeController(const ControllerContext& context,
                               const NodeControllerSettings& settings)
    : context_(context),
      settings_(settings),
      problems_(context.executor, context.events),
      initializing_(context.executor, settings.concurrent_syncs),
      refreshing_(context.executor, settings.concurrent_refreshes),
      refresh_timer_(context.executor),
      queue_(context.executor,
             {.name = "Nodes",
              .backoff = {absl::Milliseconds(250), absl::Minutes(1)},
              .wave = kNodesPerWave,
              .lane_of = [this](const std::string& name) { return LaneOf(name); },
              .reconcile = [this](std::string name) { return Reconcile(std::move(name)); }}),
      subscriptions_(context.providers.OnUsable([this](PluginId /*plugin*/) {
        // A new description can give any Node another owner.
        queue_.RetryFailed();
        for (const auto& [name, node] : context_.nodes.objects()) queue_.Add(name);
      })) {
  subscriptions_.push_back(context_.nodes.OnChange(
      [this](const NodePtr& before, const NodePtr& after) { NodeChanged(before, after); }));
  subscriptions_.push_back(context_.providers.ownership().OnAnswer([this](const kube::Node& node) {
    if (!kube::IsUninitialized(node)) queue_.Add(node.name);
  }));
  int tainted = 0;
  for (const auto& [name, node] : context_.nodes.objects()) tainted += Tainted(node);
  Metrics().uninitialized.Set({}, tainted);
  RefreshAll();
}

void NodeController::NodeChanged(const NodePtr& before, const NodePtr& after) {
  Metrics().uninitialized.Add({}, Tainted(after) - Tainted(before));
  if (after == nullptr) {
    problems_.Clear(before->name);
    refresh_due_.erase(before->name);
    return;
  }
  // A machine that comes back may well have new addresses.
  if (Tainted(after) == 0 &&
      (before == nullptr || before->provided_node_ip != after->provided_node_ip ||
       (kube::IsReady(*after) && !kube::IsReady(*before)))) {
    refresh_due_.insert(after->name);
  }
  queue_.Add(after->name);
}

void NodeController::RefreshAll() {
  for (const auto& [name, node] : context_.nodes.objects()) {
    if (!kube::IsUninitialized(*node)) refresh_due_.insert(name);
    queue_.Add(name);
  }
  refresh_timer_.Start(settings_.refresh_period, [this] { RefreshAll(); });
}

// A hung plugin fills only its own lanes, and a new Node never waits behind a refresh.
WorkQueue::Lane NodeController::LaneOf(const std::string& name) const {
  const NodePtr node = context_.nodes.Find(name);
  if (node == nullptr) return {"", kNodesInFlight};
  const NodeOwner owner = context_.providers.ownership().OwnerOf(*node);
  return {
      absl::StrCat(Tainted(node) == 1 ? "join/" : "keep/", absl::StrJoin(owner.candidates, ",")),
      kNodesInFlight};
}

// The label saves asking every candidate again, and keeps the Node's owner when they are down.
std::string NodeController::OwnerLabel(const kube::Node& node) const {
  const NodeOwner owner = context_.providers.ownership().OwnerOf(node);
  const bool asked = owner.candidates.size() > 1 || node.provider_id.empty();
  if (!owner.owner.has_value() || !asked || context_.providers.size() == 1) return "";
  return context_.providers[*owner.owner].plugin.name();
}

bool NodeController::StillOwnedBy(PluginId plugin, const kube::Node& node) const {
  return context_.providers.ownership().OwnerOf(node).owner == plugin;
}

absl::StatusOr<Instance> NodeController::Read(const InstanceAnswer& answer,
                                              const kube::Node& node) const {
  const Plugin& plugin = context_.providers[answer.plugin].plugin;
  HAWSER_RETURN_IF_ERROR(WhyUnusable(answer, plugin.name()));
  absl::StatusOr<Instance> instance =
      ReadInstance(answer.instance, *plugin.description(), node, settings_.omit_beta_labels);
  const absl::Status valid =
      instance.ok() ? ValidateUpdate(answer.instance.result().update(), *plugin.description())
                    : instance.status();
  if (valid.ok()) return instance;
  return Annotate(valid, absl::StrCat("the answer of plugin ", plugin.name(), " is invalid"));
}

Task<Next> NodeController::Reconcile(std::string name) {
  const NodePtr node = context_.nodes.Find(name);
  if (node == nullptr) co_return Next::Rest();
  const NodeOwner owner = context_.providers.ownership().OwnerOf(*node);
  if (owner.released) {
    problems_.Clear(name);
    const absl::Status status = co_await Write(context_, context_.nodes, *node, PlanRelease);
    co_return status.ok() ? Next::Rest() : StillTainted(*node, status);
  }
  const bool adopt = settings_.adopt_untainted && node->provider_id.empty() && owner.owner;
  if (kube::IsUninitialized(*node) || adopt) co_return co_await Initialize(node);
  co_return co_await Maintain(node, owner);
}

Next NodeController::StillTainted(const kube::Node& node, const absl::Status& why, Next next) {
  if (context_.nodes.Find(node.name, node.uid) == nullptr) return Next::Rest();
  const std::string message = absl::StrCat("Node is not initialized: ", why.message());
  if (problems_.Warn(node.name, node.ref(), "FailedToInitialize", message)) {
    LogWarning(message, {{"node", node.name}});
  }
  return next;
}

// Initialising may write in the cloud, so with several candidates the owner is found first.
Task<absl::StatusOr<PluginId>> NodeController::ChoosePlugin(NodePtr node, TraceContext trace) {
  Providers& providers = context_.providers;
  NodeOwner owner = providers.ownership().OwnerOf(*node);
  if (owner.undescribed_candidate && !owner.owner.has_value()) {
    absl::Status down;
    for (Plugin* plugin : providers.plugins()) {
      if (plugin->description() == nullptr)
        down.Update(co_await AwaitUp(*plugin, context_.executor));
    }
    owner = providers.ownership().OwnerOf(*node);
    if (owner.candidates.empty() && !down.ok()) co_return down;
  }
  if (owner.candidates.empty()) co_return WhyNoCandidate(*node, owner);
  if (owner.candidates.size() == 1) co_return owner.candidates.front();

  const std::vector<InstanceAnswer> answers = co_await providers.Check(node, trace);
  owner = providers.ownership().OwnerOf(*node);
  if (owner.owner.has_value()) co_return *owner.owner;
  for (const InstanceAnswer& answer : answers) {
    if (answer.state() == pb::INSTANCE_STATE_UNSPECIFIED) co_return WhyUnusable(answer, "");
  }
  co_return absl::FailedPreconditionError(
      absl::StrCat(owner.contested ? "more than one" : "none", " of the plugins ",
                   providers.NamesOf(owner.candidates),
                   " finds its instance; the label hawser/provider chooses"));
}

Task<Next> NodeController::Initialize(NodePtr node) {
  Span span("initialize node");
  span.SetAttribute("k8s.node.name", node->name);
  const absl::StatusOr<PluginId> id = co_await ChoosePlugin(node, span.context());
  if (!id.ok()) co_return StillTainted(*node, id.status());
  Provider& provider = context_.providers[*id];
  if (!provider.plugin.capabilities().instances()) {
    co_return StillTainted(*node, absl::FailedPreconditionError(absl::StrCat(
                                      "plugin ", provider.plugin.name(), " serves no instances")));
  }

  LogInfo(absl::StrCat("Initializing node ", node->name, " with cloud provider"),
          {{"plugin", provider.plugin.name()}});
  const InstanceAnswer answer =
      co_await provider.instances.LookUp(node, pb::PURPOSE_INITIALIZE, span.context());
  const pb::Result& result = answer.instance.result();
  RecordEvents(result, node->ref(), context_.events);
  if (!IsFound(answer.state()) && result.has_update()) {
    const absl::Status updated = co_await WriteUpdate(node, answer);
    if (!updated.ok()) co_return StillTainted(*node, updated);
  }
  if (IsPending(result)) {
    problems_.Note(node->name, node->ref(), "Pending", result.message());
    context_.events.Record(node->ref(), kube::EventType::kNormal, "WaitingForInstance",
                           result.message());
    co_return Next::After(RetryAfter(result));
  }
  if (IsDone(result) && !IsFound(answer.state())) {
    LogError(absl::StrCat("Failed to get instance info: ",
                          WhyUnusable(answer, provider.plugin.name()).message()),
             {{"node", node->name}, {"requestID", answer.request_id}});
  }
  const absl::Status status = co_await WriteInitialization(node, answer);
  span.SetStatus(status);
  if (!status.ok()) co_return StillTainted(*node, status, Next::Retry(RetryAfter(result)));

  const double delay = absl::ToDoubleSeconds(context_.executor.WallNow() - node->created);
  Metrics().taint_delay.Observe({}, delay);
  Metrics().sync_delay.Observe({}, delay);
  problems_.Clear(node->name);
  LogInfo(absl::StrCat("Successfully initialized node ", node->name, " with cloud provider"),
          {{"plugin", provider.plugin.name()}, {"requestID", answer.request_id}});
  context_.events.Record(node->ref(), kube::EventType::kNormal, "Synced",
                         "Node synced successfully");
  co_return Next::Rest();
}

// For an answer that initialises nothing. Otherwise the update goes in with the addresses.
Task<absl::Status> NodeController::WriteUpdate(NodePtr node, const InstanceAnswer& answer) {
  const pb::ObjectUpdate& update = answer.instance.result().update();
  HAWSER_CO_RETURN_IF_ERROR(
      ValidateUpdate(update, *context_.providers[answer.plugin].plugin.description()));
  const Semaphore::Permit permit = co_await initializing_.Acquire();
  co_return co_await Write(context_, context_.nodes, *node, [&](const kube::Node& current) {
    Patch patch(kube::Subresource::kStatus);
    if (context_.providers.ownership().OwnerOf(current).state != NodeOwner::State::kForeign) {
      ApplyUpdate(update, current, context_.executor.WallNow(), patch);
    }
    return patch;
  });
}

Task<absl::Status> NodeController::WriteInitialization(NodePtr node, const InstanceAnswer& answer) {
  if (!IsFound(answer.state())) co_return Read(answer, *node).status();
  const Semaphore::Permit permit = co_await initializing_.Acquire();
  const absl::StatusOr<Instance> instance = Read(answer, *node);
  if (!instance.ok()) co_return instance.status();

  // The answer holds for the Node as it was asked about: not for another instance or owner.
  const auto unchanged = [&](const kube::Node& current) {
    return current.provider_id == node->provider_id && StillOwnedBy(answer.plugin, current)
               ? absl::OkStatus()
               : absl::AbortedError("its providerID or owner changed meanwhile");
  };
  const auto plan_status = [&](const kube::Node& current) -> absl::StatusOr<Patch> {
    HAWSER_RETURN_IF_ERROR(unchanged(current));
    HAWSER_ASSIGN_OR_RETURN(Patch patch, PlanAddresses(current, *instance));
    ApplyUpdate(answer.instance.result().update(), current, context_.executor.WallNow(), patch);
    return patch;
  };
  const auto plan_spec = [&](const kube::Node& current) -> absl::StatusOr<Patch> {
    HAWSER_RETURN_IF_ERROR(unchanged(current));
    return PlanInitialization(current, *instance, OwnerLabel(current));
  };
  HAWSER_CO_RETURN_IF_ERROR(co_await Write(context_, context_.nodes, *node, plan_status));
  HAWSER_CO_RETURN_IF_ERROR(co_await Write(context_, context_.nodes, *node, plan_spec));
  WarnOfInvalidLabels(*node, *instance, context_.events);
  co_return absl::OkStatus();
}

Task<Next> NodeController::Maintain(NodePtr node, NodeOwner owner) {
  if (owner.contested) {
    problems_.Warn(
        node->name, node->ref(), "AmbiguousProvider",
        absl::StrCat("More than one of the plugins ", context_.providers.NamesOf(owner.candidates),
                     " finds this Node's instance; the label hawser/provider chooses"));
    co_return Next::Rest();
  }
  if (owner.misnamed) {
    problems_.Warn(node->name, node->ref(), "UnknownProvider",
                   absl::StrCat("The label hawser/provider=", node->labels.Get(kube::kProviderKey),
                                " names no attached plugin, so this Node is left alone"));
    co_return Next::Rest();
  }
  // Only a refresh can tell that its own problem is over.
  if (const auto known = problems_.all().find(node->name);
      !owner.owner.has_value() ||
      (known != problems_.all().end() && known->second.reason != kRefreshProblem)) {
    problems_.Clear(node->name);
  }
  if (!owner.owner.has_value()) co_return Next::Rest();
  const PluginId id = *owner.owner;
  const auto plan = [&](const kube::Node& current) {
    return StillOwnedBy(id, current) ? PlanLabelUpkeep(current, OwnerLabel(current))
                                     : Patch(kube::Subresource::kNone);
  };
  absl::Status status;
  if (!plan(*node).empty()) {
    const Semaphore::Permit permit = co_await refreshing_.Acquire();
    status = co_await Write(context_, context_.nodes, *node, plan);
  }
  if (status.ok() && refresh_due_.erase(node->name) > 0) status = co_await Refresh(node, id);
  if (status.ok() || absl::IsNotFound(status)) co_return Next::Rest();
  LogError(absl::StrCat("Error updating node: ", status.message()), {{"node", node->name}});
  refresh_due_.insert(node->name);
  co_return Next::Retry();
}

// Fails only when a write does. What the plugin cannot answer waits for the next period, so that a
// cloud in trouble is not asked about every Node again and again.
Task<absl::Status> NodeController::Refresh(NodePtr node, PluginId plugin) {
  Provider& provider = context_.providers[plugin];
  if (!provider.plugin.capabilities().instances()) co_return absl::OkStatus();
  InstanceAnswer answer = co_await provider.instances.LookUp(node, pb::PURPOSE_REFRESH);
  RecordEvents(answer.instance.result(), node->ref(), context_.events);
  if (!provider.plugin.health().ok()) refresh_due_.insert(node->name);  // For when it is back.
  if (!IsFound(answer.state())) co_return absl::OkStatus();

  if (!settings_.refresh_labels) KeepOnlyAddresses(answer.instance);
  const absl::StatusOr<Instance> instance = Read(answer, *node);
  const absl::Status usable =
      instance.ok() ? PlanAddresses(*node, *instance).status() : instance.status();
  if (!usable.ok()) {
    const std::string message = absl::StrCat("Addresses are not updated: ", usable.message());
    if (problems_.Warn(node->name, node->ref(), kRefreshProblem, message)) {
      LogWarning(message, {{"node", node->name}, {"requestID", answer.request_id}});
    }
  } else {
    problems_.Clear(node->name);
  }
  if (!instance.ok()) co_return absl::OkStatus();
  WarnOfInvalidLabels(*node, *instance, context_.events);
  const auto plan_addresses = [&](const kube::Node& current) -> absl::StatusOr<Patch> {
    if (!usable.ok() || !StillOwnedBy(plugin, current)) return Patch(kube::Subresource::kNone);
    return PlanAddresses(current, *instance);
  };
  const auto plan_labels = [&](const kube::Node& current) {
    return StillOwnedBy(plugin, current) ? PlanLabelRefresh(current, *instance)
                                         : Patch(kube::Subresource::kNone);
  };
  const Semaphore::Permit permit = co_await refreshing_.Acquire();
  HAWSER_CO_RETURN_IF_ERROR(co_await Write(context_, context_.nodes, *node, plan_addresses));
  co_return co_await Write(context_, context_.nodes, *node, plan_labels);
}

}  // namespace hawser::host
