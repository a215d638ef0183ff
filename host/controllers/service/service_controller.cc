#include "host/controllers/service/service_controller.h"

#include <utility>

#include "absl/hash/hash.h"

#include "host/kube/model/names.h"

namespace hawser::host {
namespace {

constexpr absl::Duration kMarkAgainAfter = absl::Seconds(30);

bool OnlyConditionsDiffer(const kube::Service& before, kube::Service after) {
  after.conditions = before.conditions;
  return before == after;
}

}  // namespace

ServiceController::ServiceController(const ControllerContext& context, const ServiceInputs& inputs,
                                     ServiceControllerSettings settings)
    : context_(context),
      services_(inputs.services),
      settings_(std::move(settings)),
      reporter_(context),
      inputs_(context.executor, context.providers, inputs, settings_.policy,
              [this](const std::string& key) {
                const ServicePtr service = services_.Find(key);
                if (service != nullptr && ProgressOf(*service) != nullptr) queue_.Add(key);
              }),
      sync_(context, inputs, settings_.drift, reporter_),
      epochs_(context.providers.size()),
      // Each Service has a backoff of its own, which a reconcile that finds nothing due must not
      // reset.
      queue_(context.executor,
             {.name = "service",
              .backoff = {},
              .lane_of = [this](const std::string& key) { return LaneOf(key); },
              .reconcile = [this](std::string key) { return Reconcile(std::move(key)); }}),
      subscriptions_(context.providers.OnUsable([this](PluginId plugin) { StartOver(plugin); })) {
  subscriptions_.push_back(services_.OnChange(
      [this](const ServicePtr& before, const ServicePtr& after) { NoteChange(before, after); }));
  subscriptions_.push_back(services_.OnSync([this] { CachesChanged(); }));
  subscriptions_.push_back(context_.nodes.OnSync([this] { CachesChanged(); }));
  for (PluginId id = 0; id < context_.providers.size(); ++id) {
    subscriptions_.push_back(
        context_.providers[id].backends.OnChange([this, id] { BackendsChanged(id); }));
  }
  for (const auto& [key, service] : services_.objects()) NoteChange(nullptr, service);
}

const Progress* ServiceController::ProgressOf(const kube::Service& service) const {
  const auto found = progress_.find(service.uid);
  return found == progress_.end() ? nullptr : &found->second;
}

Assignment ServiceController::AssignmentOf(const kube::Service& service,
                                           const Progress* progress) const {
  return Assign(service, progress == nullptr ? History() : progress->history, settings_.policy,
                context_.providers.plugins());
}

void ServiceController::NoteChange(const ServicePtr& before, const ServicePtr& after) {
  if (before != nullptr && after != nullptr && OnlyConditionsDiffer(*before, *after)) return;
  ServicePtr service = after;
  if (after == nullptr) {
    auto last = std::make_shared<kube::Service>(*before);
    last->deleting = true;
    service = std::move(last);
  }
  const Progress* progress = ProgressOf(*service);
  if (progress == nullptr && AssignmentOf(*service, nullptr).action == Assignment::Action::kIgnore)
    return;
  if (after == nullptr) departed_[service->key()].push_back(service);
  queue_.Add(service->key());
}

void ServiceController::BackendsChanged(PluginId plugin) {
  for (const auto& [uid, progress] : progress_) {
    if (progress.tried != nullptr && progress.history.owner == plugin)
      queue_.Add(progress.tried->key());
  }
}

void ServiceController::CachesChanged() {
  for (const auto& [key, services] : departed_) queue_.Add(key);
  const bool gaps = services_.has_gaps() || context_.nodes.has_gaps();
  if (!std::exchange(had_gaps_, gaps) || gaps) return;
  for (PluginId id = 0; id < context_.providers.size(); ++id) StartOver(id);
}

void ServiceController::StartOver(PluginId plugin) {
  ++epochs_[plugin];
  for (const auto& [key, service] : services_.objects()) NoteChange(nullptr, service);
  for (const auto& [key, services] : departed_) queue_.Add(key);
}

WorkQueue::Lane ServiceController::LaneOf(const std::string& key) const {
  const auto departed = departed_.find(key);
  const ServicePtr service =
      departed == departed_.end() ? services_.Find(key) : departed->second.front();
  WorkQueue::Lane lane{.limit = settings_.concurrent_syncs};
  if (service == nullptr) return lane;
  Assignment assignment = AssignmentOf(*service, ProgressOf(*service));
  if (assignment.action == Assignment::Action::kEnsure)
    assignment.delete_at.push_back(assignment.plugin);
  lane.name = context_.providers.NamesOf(assignment.delete_at);
  return lane;
}

Task<Next> ServiceController::Reconcile(std::string key) {
  // What a predecessor under this name left goes first: it may hold an address that this one wants.
  const Next departed = co_await ReconcileDeparted(key);
  const ServicePtr service = services_.Find(key);
  if (departed_.contains(key)) {
    if (service != nullptr &&
        AssignmentOf(*service, nullptr).action == Assignment::Action::kEnsure) {
      context_.events.Record(
          service->ref(), kube::EventType::kNormal, "WaitingForLoadBalancer",
          "The load balancer of an earlier Service of this name is not deleted yet");
    }
    co_return departed;
  }
  if (service == nullptr) co_return Next::Rest();
  Progress& progress = progress_[service->uid];
  if (!kube::IsLoadBalancer(*service) ||
      (progress.tried != nullptr &&
       progress.tried->spec.load_balancer_class != service->spec.load_balancer_class)) {
    progress.history.retyped = true;
  }
  const Assignment assignment = AssignmentOf(*service, &progress);
  const Next next = co_await Act(service, progress, assignment);
  if (assignment.action == Assignment::Action::kIgnore && !progress.history.owner.has_value()) {
    progress_.erase(service->uid);
  }
  co_return next;
}

Task<Next> ServiceController::ReconcileDeparted(const std::string& key) {
  for (auto entry = departed_.find(key); entry != departed_.end(); entry = departed_.find(key)) {
    const std::optional<Next> unfinished = co_await SeeOff(entry->second.front());
    if (unfinished.has_value()) co_return *unfinished;
    entry->second.pop_front();
    if (entry->second.empty()) departed_.erase(entry);
  }
  co_return Next::Rest();
}

Task<std::optional<Next>> ServiceController::SeeOff(ServicePtr service) {
  // A list that is refused takes what it had added out of the cache again, deleted or not. So only
  // a cache that is current shows that a Service is gone.
  if (services_.Find(service->key(), service->uid) != nullptr) co_return std::nullopt;
  if (!services_.health().ok()) co_return Next::Rest();
  Progress& progress = progress_[service->uid];
  if (progress.phase != Progress::Phase::kReleased) {
    const Assignment assignment = AssignmentOf(*service, &progress);
    const Next next = co_await Act(service, progress, assignment);
    if (assignment.action == Assignment::Action::kCleanUp &&
        progress.phase != Progress::Phase::kReleased) {
      co_return next;
    }
  }
  reporter_.Forget(service->key());
  progress_.erase(service->uid);
  co_return std::nullopt;
}

Task<Next> ServiceController::Act(ServicePtr service, Progress& progress, Assignment assignment) {
  if (assignment.action == Assignment::Action::kEnsure) {
    co_return co_await Serve(service, progress, std::move(assignment));
  }
  if (assignment.action == Assignment::Action::kCleanUp) {
    co_return co_await CleanUp(service, progress, std::move(assignment.delete_at));
  }
  progress.tried = nullptr;
  if (progress.phase != Progress::Phase::kReleased)
    ServiceSync::SetPhase(progress, Progress::Phase::kNew);
  // Whatever stops its ensures, what was made for it must still be cleaned up one day.
  if (progress.history.owner.has_value() &&
      !(co_await sync_.Mark(*service, *progress.history.owner)).ok()) {
    co_return Next::Retry(kMarkAgainAfter);
  }
  if (assignment.action == Assignment::Action::kIgnore) {
    reporter_.Forget(service->key());
    co_return Next::Rest();
  }
  // A plugin that is still starting may declare its class. It will be looked at again then.
  for (Plugin* plugin : context_.providers.plugins()) {
    if (plugin->description() == nullptr && (co_await AwaitUp(*plugin, context_.executor)).ok()) {
      co_return Next::After(absl::ZeroDuration());
    }
  }
  reporter_.NotServed(*service, assignment.why);
  co_return Next::After(Problems::kRemindAfter);
}

Task<Next> ServiceController::Serve(ServicePtr service, Progress& progress, Assignment assignment) {
  Provider& provider = context_.providers[assignment.plugin];
  // Its description may change the assignment.
  if (provider.plugin.description() == nullptr &&
      (co_await AwaitUp(provider.plugin, context_.executor)).ok()) {
    co_return Next::After(absl::ZeroDuration());
  }
  absl::StatusOr<OwnInputs> inputs = inputs_.For(provider.plugin, *service);
  if (!inputs.ok() && inputs_.loading()) co_return Next::Rest();
  const Surroundings surroundings{
      .plugin = assignment.plugin,
      .epoch = epochs_[assignment.plugin],
      .backends = provider.backends.summary().digest,
      .endpoints = inputs.ok() ? absl::HashOf(inputs->spec.SerializeAsString()) : 0};
  if (progress.history.owner.has_value()) {
    const absl::Status marked = co_await sync_.Mark(*service, *progress.history.owner);
    if (inputs.ok() && !marked.ok()) inputs = marked;
  }

  const Due due = WhatIsDue(*service, surroundings, progress, context_.executor.Now());
  if (due.occasion == Occasion::kNone &&
      (inputs.ok() || progress.phase == Progress::Phase::kFailing)) {
    co_return Next::After(due.wait);
  }
  ServiceSync::Work work{std::move(service), progress, due.occasion, surroundings};
  co_return co_await sync_.Serve(std::move(work), std::move(assignment), std::move(inputs));
}

Task<Next> ServiceController::CleanUp(ServicePtr service, Progress& progress,
                                      std::vector<PluginId> plugins) {
  Surroundings surroundings;
  for (const PluginId id : plugins) surroundings.epoch += epochs_[id];
  const Due due = WhatIsDue(*service, surroundings, progress, context_.executor.Now());
  if (due.occasion == Occasion::kNone) co_return Next::After(due.wait);
  ServiceSync::Work work{std::move(service), progress, due.occasion, surroundings};
  co_return co_await sync_.CleanUp(std::move(work), std::move(plugins));
}

}  // namespace hawser::host
