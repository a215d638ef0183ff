#include "host/controllers/route/route_controller.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"
#include "hawser/base/metrics.h"
#include "hawser/base/status.h"
#include "host/controllers/common/write.h"
#include "host/kube/model/names.h"
#include "host/providers/convert.h"
#include "host/providers/description.h"
#include "host/providers/result.h"

namespace hawser::host {
namespace {

constexpr Backoff kRouteBackoff{absl::Seconds(1), absl::Minutes(2)};
constexpr size_t kConditionWrites = 16;

struct RouteMetrics {
  Counter passes{"route_controller_route_sync_total", "Passes over a plugin's routes."};
  Gauge missing{"hawser_routes_missing", "Routes that are wanted and not there.", {"plugin"}};
};

const RouteMetrics& Metrics() {
  static const RouteMetrics metrics;
  return metrics;
}

size_t SizeOf(const RouteChange& change) {
  return change.deletes.size() + (change.create_for == nullptr ? 0 : 1);
}

// The longest start of `changes` that fits in one call; never empty.
absl::Span<const RouteChange> FirstBatch(absl::Span<const RouteChange> changes, size_t limit) {
  size_t count = 1;
  for (size_t size = SizeOf(changes.front()); count < changes.size(); ++count) {
    size += SizeOf(changes[count]);
    if (size > limit) break;
  }
  return changes.first(count);
}

pb::ChangeRoutesRequest ChangeRequest(absl::Span<const RouteChange> batch,
                                      const kube::Store<kube::Node>& nodes) {
  pb::ChangeRoutesRequest request;
  std::map<std::string, NodePtr> named;
  for (const RouteChange& change : batch) {
    for (const pb::Route& route : change.deletes) {
      *request.add_deletes() = route;
      named.emplace(route.node_name(), nodes.Find(route.node_name()));
    }
    if (change.create_for == nullptr) continue;
    pb::Route* route = request.add_creates();
    route->set_name(change.create_for->uid);
    route->set_destination_cidr(change.destination.ToString());
    route->set_node_name(change.create_for->name);
    named[change.create_for->name] = change.create_for;
  }
  for (const auto& [name, node] : named) {
    if (node != nullptr) ToProtoWithoutLabels(*node, request.add_nodes());
  }
  return request;
}

// Exactly one sanitized result for each route of the request.
pb::ChangeRoutesResponse CheckedResults(const pb::ChangeRoutesRequest& request,
                                        absl::StatusOr<pb::ChangeRoutesResponse> response) {
  if (response.ok() && response->delete_results_size() == request.deletes_size() &&
      response->create_results_size() == request.creates_size()) {
    for (pb::Result& result : *response->mutable_delete_results()) Sanitize(result);
    for (pb::Result& result : *response->mutable_create_results()) Sanitize(result);
    return *std::move(response);
  }
  const pb::Result failed = response.ok() ? Nonsense("it has not one result for each route")
                                          : FailedResult(response.status());
  pb::ChangeRoutesResponse results;
  for (int i = 0; i < request.deletes_size(); ++i) *results.add_delete_results() = failed;
  for (int i = 0; i < request.creates_size(); ++i) *results.add_create_results() = failed;
  return results;
}

// Clouds name a target by providerID or address, and a joining Node may have neither yet.
bool IsJoining(const kube::Node& node) {
  return kube::IsUninitialized(node) && node.provider_id.empty();
}

bool IsSettled(const pb::Result& result) { return !IsFailed(result) && !IsPending(result); }

}  // namespace

RouteController::RouteController(const ControllerContext& context, RouteControllerSettings settings)
    : context_(context),
      settings_(std::move(settings)),
      jitter_(context.seed),
      problems_(context.executor, context.events),
      missing_pod_cidrs_(context, problems_),
      tables_(context.providers.size()),
      conditions_(
          context.executor,
          {.name = "route-conditions",
           .backoff = kRouteBackoff,
           .lane_of =
               [](const std::string& /*name*/) { return WorkQueue::Lane{"", kConditionWrites}; },
           .reconcile = [this](std::string name) { return WriteCondition(std::move(name)); }}),
      passes_(context.executor,
              {.name = "Routes",
               .backoff = kRouteBackoff,
               .lane_of = [](const std::string& plugin) { return WorkQueue::Lane{plugin, 1}; },
               .reconcile = [this](std::string plugin) { return Reconcile(std::move(plugin)); }}),
      subscriptions_(context.providers.OnUsable([this](PluginId usable) {
        tables_[usable].unfinished.clear();
        PassForAll();
      })) {
  subscriptions_.push_back(context_.nodes.OnChange(
      [this](const NodePtr& before, const NodePtr& after) { NodeChanged(before, after); }));
  subscriptions_.push_back(context_.providers.ownership().OnAnswer([this](const kube::Node& node) {
    if (IsJoining(node)) return;
    if (!node.pod_cidrs.empty() || !kube::IsUninitialized(node)) PassForCandidatesOf(node);
  }));
  subscriptions_.push_back(context_.nodes.OnSync([this] {
    if (context_.nodes.health().ok()) PassForAll();
  }));
  Metrics().passes.Add({}, 0);
  PassForAll();
}

void RouteController::PassFor(PluginId plugin) {
  tables_[plugin].called_for = true;
  passes_.Add(context_.providers[plugin].plugin.name());
}

void RouteController::PassForAll() {
  for (PluginId id = 0; id < tables_.size(); ++id) PassFor(id);
}

void RouteController::NodeChanged(const NodePtr& before, const NodePtr& after) {
  if (after == nullptr) {
    problems_.Clear(before->name);
    // Whoever owned it, it may have been what kept a plugin from deleting a route.
    return PassForAll();
  }
  if (after->pod_cidrs.empty()) return;
  // A pass now could do nothing for it, and would delay the one that can.
  if (IsJoining(*after) && (before == nullptr || (before->uid == after->uid && IsJoining(*before))))
    return;
  // A condition that is False is not fought over at once, whatever reason a network plugin gave it.
  if (before == nullptr || before->pod_cidrs != after->pod_cidrs ||
      IsJoining(*before) != IsJoining(*after) || before->provider_id != after->provider_id ||
      before->addresses != after->addresses ||
      before->labels.Get(kube::kProviderKey) != after->labels.Get(kube::kProviderKey) ||
      (before->network_unavailable == kube::ConditionStatus::kFalse &&
       after->network_unavailable != kube::ConditionStatus::kFalse)) {
    PassForCandidatesOf(*after);
    // A plugin that it can no longer belong to may have been keeping routes for its sake.
    if (before != nullptr) PassForCandidatesOf(*before);
  }
}

void RouteController::PassForCandidatesOf(const kube::Node& node) {
  for (const PluginId id : context_.providers.ownership().OwnerOf(node).candidates) PassFor(id);
}

RouteFacts RouteController::FactsFor(PluginId plugin) const {
  RouteFacts facts{.cluster_cidrs = settings_.cluster_cidrs,
                   .unsure = !context_.nodes.health().ok()};
  for (const auto& [name, node] : context_.nodes.objects()) {
    const NodeOwner owner = context_.providers.ownership().OwnerOf(*node);
    (owner.owner == plugin && !IsJoining(*node) ? facts.owned : facts.others).push_back(node);
    if (owner.MayGoTo(plugin) && !kube::IsUninitialized(*node)) facts.unsure = true;
  }
  return facts;
}

Task<Next> RouteController::Reconcile(std::string plugin_name) {
  PluginId id = 0;
  while (context_.providers[id].plugin.name() != plugin_name) ++id;
  if (!context_.providers[id].plugin.capabilities().routes()) co_return Next::Rest();

  // Each pass lists every route. While Nodes keep changing, rest as long as the last pass took.
  Executor& executor = context_.executor;
  if (const absl::Duration rest = tables_[id].rested_at - executor.Now();
      rest > absl::ZeroDuration()) {
    co_await Sleep(executor, rest);
  }
  const absl::Time started = executor.Now();
  const Next next = co_await RunPass(id);
  tables_[id].rested_at = executor.Now() + std::min(executor.Now() - started, absl::Seconds(1));
  co_return next;
}

Task<Next> RouteController::RunPass(PluginId plugin) {
  Span span("reconcile routes");
  Pass pass{.plugin = plugin, .trace = span.context()};
  const Plugin& attached = context_.providers[plugin].plugin;
  Metrics().passes.Add();
  Table& table = tables_[plugin];
  const bool called_for = std::exchange(table.called_for, false) || !table.unfinished.empty();
  absl::StatusOr<std::vector<RouteChange>> changes = co_await Observe(pass);
  if (!changes.ok()) {
    table.called_for |= called_for;
    span.SetStatus(changes.status());
    LogError(absl::StrCat("Couldn't reconcile node routes: ", changes.status().message()),
             {{"plugin", attached.name()}, {"requestID", RequestId(pass.trace)}});
    for (const NodePtr& node : FactsFor(plugin).owned) {
      if (node->pod_cidrs.empty() || node->network_unavailable == kube::ConditionStatus::kFalse)
        continue;
      problems_.Warn(node->name, node->ref(), "FailedToListRoutes",
                     absl::StrCat("Could not list routes: ", changes.status().message()));
    }
    co_return Next::Retry();
  }
  if (settings_.drift.report_only && !called_for && !table.called_for) {
    ReportDrift(pass, std::exchange(*changes, {}));
  }
  for (absl::Span<const RouteChange> rest = *changes; !rest.empty();) {
    const auto batch = FirstBatch(rest, LimitsOf(attached).route_changes_per_call);
    co_await Change(pass, batch);
    rest.remove_prefix(batch.size());
  }

  int missing = 0;
  for (const auto& [name, count] : pass.missing) missing += count;
  Metrics().missing.Set({attached.name()}, missing);
  absl::Duration wait = NextDriftCheck(settings_.drift.period, jitter_);
  for (const auto& [cidr, unfinished] : table.unfinished) {
    wait = std::min(wait, unfinished.due - context_.executor.Now());
  }
  co_return Next::After(wait);
}

// Returns the changes that are due now, and sets the condition of Nodes that need none.
Task<absl::StatusOr<std::vector<RouteChange>>> RouteController::Observe(Pass& pass) {
  Provider& provider = context_.providers[pass.plugin];
  HAWSER_CO_RETURN_IF_ERROR(co_await provider.sight.Confirm());
  const std::vector<NodePtr> sent = FactsFor(pass.plugin).owned;
  const auto list = [&] {
    pb::ListRoutesRequest request;
    request.set_cluster_name(context_.providers.cluster_name());
    for (const NodePtr& node : sent) ToProtoWithoutLabels(*node, request.add_nodes());
    return provider.plugin.ListRoutes(request, pass.trace);
  };
  const absl::StatusOr<pb::ListRoutesResponse> listed = co_await list();
  if (!listed.ok()) co_return listed.status();

  // The plugin could not name a Node that joined meanwhile, so its route may look like an orphan.
  RouteFacts facts = FactsFor(pass.plugin);
  std::set<absl::string_view> sent_uids;
  for (const NodePtr& node : sent) sent_uids.insert(node->uid);
  std::erase_if(facts.owned, [&](const NodePtr& node) {
    if (sent_uids.contains(node->uid)) return false;
    facts.others.push_back(node);
    return true;
  });

  std::vector<RouteChange> due;
  auto& unfinished = tables_[pass.plugin].unfinished;
  const std::map<Cidr, Unfinished> earlier = std::exchange(unfinished, {});
  for (RouteChange& change : PlanRoutes(facts, listed->routes())) {
    if (change.create_for != nullptr) ++pass.missing[change.create_for->name];
    if (change.blocked) continue;
    const auto found = earlier.find(change.destination);
    if (found != earlier.end() &&
        found->second.node_uid == (change.create_for == nullptr ? "" : change.create_for->uid)) {
      unfinished.insert(*found);
      if (found->second.due > context_.executor.Now()) continue;
    }
    due.push_back(std::move(change));
  }
  for (const NodePtr& node : facts.owned) {
    if (!node->pod_cidrs.empty() && !pass.missing.contains(node->name)) WantCondition(*node, true);
  }
  co_return due;
}

void RouteController::ReportDrift(const Pass& pass, const std::vector<RouteChange>& changes) {
  const std::string& plugin = context_.providers[pass.plugin].plugin.name();
  CountDriftReports(plugin, "route", static_cast<int>(changes.size()));
  for (const RouteChange& change : changes) {
    const NodePtr& node = change.create_for;
    const std::string message =
        absl::StrCat("The route ", change.destination.ToString(),
                     node == nullptr ? " belongs to no Node" : " is missing or wrong in the cloud");
    if (node == nullptr || problems_.Warn(node->name, node->ref(), "DriftDetected", message)) {
      LogWarning(message, {{"plugin", plugin}, {"requestID", RequestId(pass.trace)}});
    }
  }
}

Task<> RouteController::Change(Pass& pass, absl::Span<const RouteChange> batch) {
  Provider& provider = context_.providers[pass.plugin];
  pb::ChangeRoutesRequest request = ChangeRequest(batch, context_.nodes);
  request.set_cluster_name(context_.providers.cluster_name());
  const absl::Time started = context_.executor.Now();
  absl::StatusOr<pb::ChangeRoutesResponse> response = pb::ChangeRoutesResponse();
  if (const absl::Status sight = co_await provider.sight.Confirm(); sight.ok()) {
    response = co_await provider.plugin.ChangeRoutes(request, pass.trace);
  } else {
    response = sight;
  }
  const pb::ChangeRoutesResponse results = CheckedResults(request, std::move(response));

  int deletes = 0;
  int creates = 0;
  for (const RouteChange& change : batch) {
    const pb::Result* unsettled = nullptr;
    for (const pb::Route& route : change.deletes) {
      const pb::Result& result = results.delete_results(deletes++);
      Deleted(pass, route, result);
      if (!IsSettled(result)) unsettled = &result;
    }
    if (change.create_for != nullptr) {
      const pb::Result& result = results.create_results(creates++);
      Created(pass, change, result, context_.executor.Now() - started);
      if (!IsSettled(result)) unsettled = &result;
    }
    if (unsettled == nullptr) {
      tables_[pass.plugin].unfinished.erase(change.destination);
    } else {
      NoteUnfinished(pass.plugin, change, *unsettled);
    }
  }
}

void RouteController::Deleted(const Pass& pass, const pb::Route& route,
                              const pb::Result& result) const {
  const LogFields fields = {{"cidr", route.destination_cidr()},
                            {"node", route.node_name()},
                            {"requestID", RequestId(pass.trace)}};
  if (IsDone(result)) LogInfo("Deleted route", fields);
  if (IsFailed(result))
    LogError(absl::StrCat("Could not delete route: ", result.message()), fields);
  if (const NodePtr node = context_.nodes.Find(route.node_name()); node != nullptr) {
    RecordEvents(result, node->ref(), context_.events);
  }
}

void RouteController::Created(Pass& pass, const RouteChange& change, const pb::Result& result,
                              absl::Duration took) {
  const kube::Node& node = *change.create_for;
  const std::string cidr = change.destination.ToString();
  const LogFields fields = {{"node", node.name}, {"requestID", RequestId(pass.trace)}};
  RecordEvents(result, node.ref(), context_.events);
  if (IsDone(result)) {
    LogInfo(absl::StrCat("Created route for node ", node.name, " ", cidr), fields);
    if (node.network_unavailable_reason == "RouteCreated") {
      CountDriftRepairs(context_.providers[pass.plugin].plugin.name(), "route", 1);
      context_.events.Record(node.ref(), kube::EventType::kNormal, "RepairedDrift",
                             absl::StrCat("Created the route ", cidr, " again"));
    }
    if (--pass.missing[node.name] == 0) WantCondition(node, true);
  } else if (IsFailed(result) && context_.nodes.Find(node.name, node.uid) != nullptr) {
    const std::string message = absl::StrCat(
        "Could not create route ", node.uid, " ", cidr, " for node ", node.name, " after ",
        absl::FormatDuration(absl::Trunc(took, absl::Milliseconds(1))), ": ", result.message());
    LogError(message, fields);
    problems_.Warn(node.name, node.ref(), "FailedToCreateRoute", message);
    WantCondition(node, false);
  }
}

void RouteController::NoteUnfinished(PluginId plugin, const RouteChange& change,
                                     const pb::Result& result) {
  Unfinished& unfinished = tables_[plugin].unfinished[change.destination];
  unfinished.node_uid = change.create_for == nullptr ? "" : change.create_for->uid;
  absl::Duration wait = RetryAfter(result);
  if (IsFailed(result)) wait = std::max(wait, kRouteBackoff.After(++unfinished.failures));
  unfinished.due = context_.executor.Now() + wait;
}

void RouteController::WantCondition(const kube::Node& node, bool routed) {
  if (routed) problems_.Clear(node.name);
  const NodePtr current = context_.nodes.Find(node.name, node.uid);
  if (current == nullptr) return;
  if (wanted_conditions_.contains(node.name) ||
      !PlanNetworkCondition(*current, routed, absl::UnixEpoch()).empty()) {
    wanted_conditions_[node.name] = {node.uid, routed};
    conditions_.Add(node.name);
  }
}

Task<Next> RouteController::WriteCondition(std::string name) {
  const auto entry = wanted_conditions_.find(name);
  if (entry == wanted_conditions_.end()) co_return Next::Rest();
  const WantedCondition wanted = entry->second;
  if (const NodePtr node = context_.nodes.Find(name, wanted.uid); node != nullptr) {
    const auto plan = [&](const kube::Node& current) {
      return context_.providers.ownership().OwnerOf(current).owner.has_value()
                 ? PlanNetworkCondition(current, wanted.routed, context_.executor.WallNow())
                 : Patch(kube::Subresource::kNone);
    };
    const absl::Status status = co_await Write(context_, context_.nodes, *node, plan);
    if (!status.ok() && !absl::IsNotFound(status)) {
      LogError(absl::StrCat("Error updating the network condition: ", status.message()),
               {{"node", name}});
      co_return Next::Retry();
    }
  }
  if (entry->second.uid == wanted.uid && entry->second.routed == wanted.routed) {
    wanted_conditions_.erase(entry);
  }
  co_return Next::Rest();
}

}  // namespace hawser::host
