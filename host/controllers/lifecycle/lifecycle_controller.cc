#include "host/controllers/lifecycle/lifecycle_controller.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/log.h"
#include "hawser/base/metrics.h"
#include "host/controllers/common/write.h"
#include "host/kube/model/names.h"
#include "host/providers/result.h"

namespace hawser::host {
namespace {

constexpr size_t kChecksInFlight = 400;
constexpr size_t kChecksPerWave = 100;
// A Node that stays as it is gets checked after a tenth of that time, and at least this many
// periods.
constexpr int kLongestWaitInPeriods = 12;

struct LifecycleMetrics {
  Gauge blocked{"hawser_node_deletions_blocked",
                "Nodes whose instance looks gone, but that are kept for lack of proof."};
  Counter deletions{"hawser_node_deletions_total", "Nodes deleted.", {"plugin"}};
  Histogram check{"cloud_node_lifecycle_controller_monitor_nodes_duration_seconds",
                  "Time that the check of a Node took.", ExponentialBuckets(0.001, 2, 15)};
  Counter answers{"cloud_node_lifecycle_controller_cloud_provider_calls_total",
                  "Answers about Nodes that are not Ready.",
                  {"operation", "result"}};
};

const LifecycleMetrics& Metrics() {
  static const LifecycleMetrics metrics;
  return metrics;
}

bool LooksGone(pb::InstanceState state) {
  return state == pb::INSTANCE_STATE_NOT_FOUND || state == pb::INSTANCE_STATE_TERMINATED;
}

absl::string_view ResultLabel(pb::InstanceState state) {
  if (state == pb::INSTANCE_STATE_UNSPECIFIED) return "error";
  return LooksGone(state) ? "instance_not_found" : "success";
}

}  // namespace

LifecycleController::LifecycleController(const ControllerContext& context,
                                         const LifecycleControllerSettings& settings)
    : context_(context),
      settings_(settings),
      problems_(context.executor, context.events),
      failures_(context.executor, context.events),
      writing_(context.executor, settings.concurrent_writes),
      pass_timer_(context.executor),
      queue_(context.executor,
             {.name = "node-lifecycle",
              .backoff = {absl::Seconds(1), absl::Minutes(1)},
              .wave = kChecksPerWave,
              .lane_of =
                  [this](const std::string& name) {
                    const NodePtr node = context_.nodes.Find(name);
                    const NodeOwner owner = node == nullptr
                                                ? NodeOwner()
                                                : context_.providers.ownership().OwnerOf(*node);
                    return WorkQueue::Lane{absl::StrJoin(owner.candidates, ","), kChecksInFlight};
                  },
              .reconcile = [this](std::string name) { return Reconcile(std::move(name)); }}),
      subscriptions_(context.providers.OnUsable([this](PluginId /*plugin*/) {
        for (auto& [name, suspect] : suspects_) suspect.due = absl::InfinitePast();
      })) {
  subscriptions_.push_back(context_.nodes.OnChange(
      [this](const NodePtr& before, const NodePtr& after) { NodeChanged(before, after); }));
  Metrics().blocked.Set({}, 0);
  for (const Plugin* plugin : context_.providers.plugins()) {
    Metrics().deletions.Add({plugin->name()}, 0);
  }
  for (const auto& [name, node] : context_.nodes.objects()) NodeChanged(nullptr, node);
  Pass();
}

void LifecycleController::NodeChanged(const NodePtr& before, const NodePtr& after) {
  if (after == nullptr || kube::IsReady(*after)) {
    const kube::Node& node = after == nullptr ? *before : *after;
    suspects_.erase(node.name);
    failures_.Clear(node.name);
    SetBlocked(node, {});
    if (after != nullptr && !PlanShutdownTaint(node, false, settings_.out_of_service).empty()) {
      queue_.Add(node.name);
    }
  } else if (before == nullptr || before->ready != after->ready) {
    // Checks wait for the next pass, so that Nodes that fail together share a call. One that is
    // just joining waits a whole period: the node controller is asking about it now.
    const absl::Time now = context_.executor.Now();
    suspects_[after->name] = {now, kube::IsUninitialized(*after) ? now + settings_.period : now};
  }
}

void LifecycleController::Pass() {
  const absl::Time now = context_.executor.Now();
  for (auto& [name, suspect] : suspects_) {
    if (suspect.checking || suspect.due > now) continue;
    suspect.checking = true;
    queue_.Add(name);
  }
  pass_timer_.Start(settings_.period, [this] { Pass(); });
}

Task<Next> LifecycleController::Reconcile(std::string name) {
  const NodePtr node = context_.nodes.Find(name);
  if (node == nullptr) co_return Next::Rest();
  const NodeOwner owner = context_.providers.ownership().OwnerOf(*node);
  if (kube::IsReady(*node)) {
    if (owner.state == NodeOwner::State::kUndecided) co_return Next::After(settings_.period);
    if (!owner.owner.has_value()) co_return Next::Rest();
    co_return (co_await SetShutdownTaint(node, false)).ok() ? Next::Rest() : Next::Retry();
  }

  const Span span("check node");
  const absl::Time started = context_.executor.Now();
  std::vector<InstanceAnswer> answers;
  // A Node with no providerID is never deleted, so only an owner has anything to say of it.
  if (owner.owner.has_value() || !node->provider_id.empty()) {
    answers = co_await context_.providers.Check(node, span.context());
  }
  const Case facts = co_await Gather(node, answers);
  Metrics().check.Observe({}, absl::ToDoubleSeconds(context_.executor.Now() - started));

  const NodePtr current = context_.nodes.Find(name, node->uid);
  const Verdict verdict = current == nullptr ? Verdict() : Decide(*current, facts);
  if (current != nullptr) SetBlocked(*current, verdict);
  if (current != nullptr && !kube::IsReady(*current)) ReportFailure(*current, answers);
  if (verdict.kind == Verdict::Kind::kDelete) co_await Delete(node, facts);
  if (verdict.kind == Verdict::Kind::kShutDown)
    (co_await SetShutdownTaint(node, true)).IgnoreError();
  PlanNextCheck(name, answers, verdict);
  co_return Next::Rest();
}

Task<Case> LifecycleController::Gather(NodePtr node, const std::vector<InstanceAnswer>& answers) {
  Ownership& ownership = context_.providers.ownership();
  Case facts{.grace = settings_.not_found_grace};
  for (const InstanceAnswer& answer : answers) {
    Provider& provider = context_.providers[answer.plugin];
    Metrics().answers.Add({"instance_exists", ResultLabel(answer.state())});
    RecordEvents(answer.instance.result(), node->ref(), context_.events);
    Testimony testimony{
        .plugin = provider.plugin.name(), .state = answer.state(), .witnessed = answer.witnessed};
    // A call that found a living instance has shown for itself that it is not blind.
    if (LooksGone(answer.state()) && !answer.witnessed) {
      testimony.sight = co_await provider.sight.VouchForAbsence(answer.asked_at);
    }
    const Sighting& sighting = ownership.SightingOf(answer.plugin, *node);
    testimony.finds_others = ownership.last_found(answer.plugin) != absl::InfinitePast();
    if (sighting.found_this_run) testimony.missed_for = answer.asked_at - sighting.missing_since;
    facts.testimonies.push_back(std::move(testimony));
  }
  facts.undescribed_candidate = ownership.OwnerOf(*node).undescribed_candidate;
  facts.now = context_.executor.WallNow();
  co_return facts;
}

void LifecycleController::PlanNextCheck(const std::string& name,
                                        const std::vector<InstanceAnswer>& answers,
                                        const Verdict& verdict) {
  const auto found = suspects_.find(name);
  if (found == suspects_.end() || !std::exchange(found->second.checking, false)) return;
  Suspect& suspect = found->second;
  const absl::Time now = context_.executor.Now();
  const pb::InstanceState state = answers.empty() ? suspect.state : answers.front().state();
  if (std::exchange(suspect.state, state) != state) suspect.unchanged_since = now;
  absl::Duration wait = verdict.kind == Verdict::Kind::kDelete
                            ? absl::ZeroDuration()
                            : std::min((now - suspect.unchanged_since) / 10,
                                       settings_.period * kLongestWaitInPeriods);
  for (const InstanceAnswer& answer : answers) {
    wait = std::max(wait, RetryAfter(answer.instance.result()));
  }
  suspect.due = now + wait;
}

// One Event for a run of failures, whose messages often differ by no more than a request id.
void LifecycleController::ReportFailure(const kube::Node& node,
                                        const std::vector<InstanceAnswer>& answers) {
  const auto failed = std::find_if(answers.begin(), answers.end(), [](const InstanceAnswer& each) {
    return IsFailed(each.instance.result());
  });
  // Of a Node that is still joining, the node controller says the same.
  if (failed == answers.end() || kube::IsUninitialized(node)) return failures_.Clear(node.name);
  const auto known = failures_.all().find(node.name);
  if (known != failures_.all().end() &&
      context_.executor.WallNow() - known->second.since < Problems::kRemindAfter)
    return;
  failures_.Clear(node.name);
  failures_.Warn(node.name, node.ref(), "FailedToCheckInstance",
                 absl::StrCat("Its instance cannot be looked up, so the Node is kept: ",
                              failed->instance.result().message()));
}

void LifecycleController::SetBlocked(const kube::Node& node, const Verdict& verdict) {
  if (verdict.kind != Verdict::Kind::kBlocked) {
    problems_.Clear(node.name);
  } else {
    const std::string message =
        absl::StrCat("Its instance looks gone, but the Node is kept: ", verdict.why);
    if (problems_.Warn(node.name, node.ref(), "NodeDeletionBlocked", message)) {
      LogWarning(message, {{"node", node.name}});
    }
  }
  Metrics().blocked.Set({}, static_cast<double>(problems_.all().size()));
}

Task<absl::Status> LifecycleController::SetShutdownTaint(NodePtr node, bool wanted) {
  bool evicts = false;
  const auto plan = [&](const kube::Node& current) {
    evicts = false;
    const Ownership& ownership = context_.providers.ownership();
    const std::optional<PluginId> owner = ownership.OwnerOf(current).owner;
    if (!owner.has_value() || kube::IsReady(current) == wanted) {
      return Patch(kube::Subresource::kNone);
    }
    // A slow answer may have been overtaken, and a running machine must not lose its volumes.
    if (wanted && ownership.SightingOf(*owner, current).state != pb::INSTANCE_STATE_STOPPED) {
      return Patch(kube::Subresource::kNone);
    }
    evicts =
        wanted && settings_.out_of_service && !kube::HasTaint(current, kube::kOutOfServiceTaint);
    return PlanShutdownTaint(current, wanted, settings_.out_of_service);
  };
  const Semaphore::Permit permit = co_await writing_.Acquire();
  const absl::Status status = co_await Write(context_, context_.nodes, *node, plan);
  if (status.ok() && evicts) {
    constexpr absl::string_view kMessage =
        "Its instance is stopped, so the Node is tainted out-of-service: its Pods are deleted and "
        "their volumes detached";
    LogWarning(kMessage, {{"node", node->name}});
    context_.events.Record(node->ref(), kube::EventType::kWarning, "NodeOutOfService", kMessage);
  }
  if (status.ok() || absl::IsNotFound(status)) co_return absl::OkStatus();
  LogError(absl::StrCat("Error changing the shutdown taint: ", status.message()),
           {{"node", node->name}});
  co_return status;
}

Task<> LifecycleController::Delete(NodePtr asked, const Case& facts) {
  const Semaphore::Permit permit = co_await writing_.Acquire();
  // The verdict must hold for the very version that the request names.
  const NodePtr node = context_.nodes.Find(asked->name, asked->uid);
  if (node == nullptr || node->provider_id != asked->provider_id || node->labels != asked->labels ||
      Decide(*node, facts).kind != Verdict::Kind::kDelete) {
    co_return;
  }
  // A slow answer may have been overtaken by a later one that found the instance. A plugin that
  // became a candidate meanwhile has yet to be asked.
  const Ownership& ownership = context_.providers.ownership();
  for (const PluginId id : ownership.OwnerOf(*node).candidates) {
    if (IsFound(ownership.SightingOf(id, *node).state)) co_return;
    const Plugin& plugin = context_.providers[id].plugin;
    const auto is_its = [&](const Testimony& each) { return each.plugin == plugin.name(); };
    if (plugin.capabilities().instances() && absl::c_none_of(facts.testimonies, is_its)) co_return;
  }
  const std::string message = absl::StrCat("Deleting node ", node->name,
                                           " because it does not exist in the cloud provider");
  LogInfo(message, {{"providerID", node->provider_id}});
  context_.events.Record(node->ref(), kube::EventType::kNormal, "DeletingNode", message);
  const absl::Status status = co_await context_.api.Delete(node->ref(), node->version);
  if (status.ok()) Metrics().deletions.Add({facts.testimonies.front().plugin});
  if (status.ok() || absl::IsNotFound(status)) co_return;
  const std::string failure =
      absl::StrCat("Failed deleting node ", node->name, ": ", status.message());
  LogError(failure);
  context_.events.Record(node->ref(), kube::EventType::kWarning, "DeletingNodeFailed", failure);
}

}  // namespace hawser::host
