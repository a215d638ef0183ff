#include "host/controllers/service/service_controller.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"

#include "host/controllers/common/drift.h"
#include "host/controllers/common/object_update.h"
#include "host/controllers/common/write.h"
#include "host/controllers/service/plan.h"
#include "host/kube/model/names.h"
#include "host/providers/convert.h"
#include "host/providers/result.h"

namespace hawser::host {
namespace {

constexpr Backoff kEnsureBackoff{absl::Seconds(5), absl::Minutes(5)};
// A Service that is being deleted holds up its namespace, so it is tried more often.
constexpr Backoff kCleanupBackoff{absl::Seconds(5), absl::Seconds(30)};
constexpr size_t kServiceWrites = 16;

constexpr const char* kEnsureStep = "failed to ensure load balancer";
constexpr const char* kDeleteStep = "failed to delete load balancer";

LoadBalancerAnswer FailedAnswer(const absl::Status& status) {
  return {.result = FailedResult(status)};
}

bool IsUnfinished(const LoadBalancerAnswer& answer) {
  return IsPending(answer.result) || IsFailed(answer.result);
}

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
      jitter_(context.seed),
      reporter_(context),
      endpoints_(inputs.slices, inputs.watch_slices,
                 [this](const std::string& key) {
                   const ServicePtr service = services_.Find(key);
                   if (service != nullptr && ProgressOf(*service) != nullptr) queue_.Add(key);
                 }),
      epochs_(context.providers.size()),
      writing_(context.executor, kServiceWrites),
      // Each Service has a backoff of its own, which a reconcile that finds nothing due must not
      // reset.
      queue_(context.executor,
             {.name = "service",
              .backoff = {},
              .lane_of = [this](const std::string& key) { return LaneOf(key); },
              .reconcile = [this](std::string key) { return Reconcile(std::move(key)); }}),
      subscriptions_(context.providers.OnUsable([this](PluginId plugin) {
        ++epochs_[plugin];
        for (const auto& [key, service] : services_.objects()) ServiceChanged(nullptr, service);
        for (const auto& [key, services] : departed_) queue_.Add(key);
      })) {
  subscriptions_.push_back(
      services_.OnChange([this](const ServicePtr& before, const ServicePtr& after) {
        ServiceChanged(before, after);
      }));
  for (PluginId id = 0; id < context_.providers.size(); ++id) {
    subscriptions_.push_back(
        context_.providers[id].backends.OnChange([this, id] { BackendsChanged(id); }));
  }
  for (const auto& [key, service] : services_.objects()) ServiceChanged(nullptr, service);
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

void ServiceController::ServiceChanged(const ServicePtr& before, const ServicePtr& after) {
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
    const ServicePtr service = entry->second.front();
    Progress& progress = progress_[service->uid];
    const Assignment assignment = AssignmentOf(*service, &progress);
    if (progress.phase != Progress::Phase::kReleased) {
      const Next next = co_await Act(service, progress, assignment);
      if (assignment.action == Assignment::Action::kCleanUp &&
          progress.phase != Progress::Phase::kReleased) {
        co_return next;
      }
    }
    reporter_.Forget(key);
    progress_.erase(service->uid);
    entry->second.pop_front();
    if (entry->second.empty()) departed_.erase(entry);
  }
  co_return Next::Rest();
}

Task<Next> ServiceController::Act(ServicePtr service, Progress& progress, Assignment assignment) {
  if (assignment.action == Assignment::Action::kEnsure) {
    co_return co_await Serve(service, progress, std::move(assignment));
  }
  if (assignment.action == Assignment::Action::kCleanUp) {
    co_return co_await CleanUp(service, progress, std::move(assignment.delete_at));
  }
  progress.tried = nullptr;
  if (progress.phase != Progress::Phase::kReleased) SetPhase(progress, Progress::Phase::kNew);
  // Whatever stops its ensures, what was made for it must still be cleaned up one day.
  if (progress.history.owner.has_value() &&
      !(co_await Mark(*service, *progress.history.owner)).ok()) {
    co_return Next::Retry(kCleanupBackoff.limit);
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
  pb::LoadBalancerSpec spec;
  Surroundings surroundings{.plugin = assignment.plugin,
                            .epoch = epochs_[assignment.plugin],
                            .backends = provider.backends.summary().digest};
  absl::Status status;
  if (WantsEndpoints(provider.plugin, *service)) {
    absl::StatusOr<pb::Endpoints> endpoints = endpoints_.For(*service);
    if (endpoints_.loading()) co_return Next::Rest();
    status = endpoints.status();
    if (endpoints.ok()) {
      surroundings.endpoints = absl::HashOf(endpoints->SerializeAsString());
      *spec.mutable_service()->mutable_endpoints() = *std::move(endpoints);
    }
  }
  if (progress.history.owner.has_value())
    status.Update(co_await Mark(*service, *progress.history.owner));

  const Due due = WhatIsDue(*service, surroundings, progress, context_.executor.Now());
  if (due.occasion == Occasion::kNone &&
      (status.ok() || progress.phase == Progress::Phase::kFailing)) {
    co_return Next::After(due.wait);
  }
  Span span("ensure load balancer");
  span.SetAttribute("k8s.service.name", service->key());
  const Attempt attempt{service, progress, due.occasion, span};
  Begin(attempt, surroundings);
  reporter_.Ensuring(*service, provider, due.occasion);
  const auto node_sync = due.occasion == Occasion::kBackends ? reporter_.JoinNodeSync() : nullptr;
  if (status.ok()) status = co_await provider.sight.Confirm();
  if (!status.ok()) co_return co_await Unfinished(attempt, kEnsureStep, FailedAnswer(status));
  co_return co_await Ensure(attempt, assignment, std::move(spec));
}

Task<Next> ServiceController::Ensure(const Attempt& attempt, const Assignment& assignment,
                                     pb::LoadBalancerSpec spec) {
  const kube::Service& service = *attempt.service;
  Progress& progress = attempt.progress;
  Provider& provider = context_.providers[assignment.plugin];
  if (!assignment.delete_at.empty()) {
    LoadBalancerAnswer moved =
        co_await Move(attempt, assignment.delete_at.front(), assignment.plugin, spec);
    if (IsUnfinished(moved)) {
      co_return co_await Unfinished(attempt, "failed to move load balancer", std::move(moved));
    }
  }
  if (const absl::Status marked = co_await Mark(service, assignment.plugin); !marked.ok()) {
    co_return co_await Unfinished(attempt, "failed to add load balancer cleanup finalizer",
                                  FailedAnswer(marked));
  }
  progress.history = {.owner = assignment.plugin};
  // Time has passed. Nothing is sent for an old spec, or once deletion has begun.
  const ServicePtr current = services_.Find(service.key(), service.uid);
  if (current == nullptr || !SameInputs(service, *current)) {
    progress.tried = nullptr;
    co_return Next::After(absl::ZeroDuration());
  }

  ToProto(*current, spec.mutable_service());
  spec.set_only_backends_changed(attempt.occasion == Occasion::kBackends);
  LoadBalancerAnswer answer = co_await provider.load_balancers.Ensure(
      std::move(spec), /*dry_run=*/false, attempt.span.context());
  if (!answer.request_id.empty()) progress.tried_in.backends = answer.backends.digest;
  Vet(attempt, assignment.plugin, answer);
  reporter_.Ensured(service, provider, attempt.occasion, answer,
                    context_.executor.Now() - progress.tried_at);
  if (IsUnfinished(answer)) co_return co_await Unfinished(attempt, kEnsureStep, std::move(answer));

  const absl::Status written = co_await WriteService(service, [&](const kube::Service& latest) {
    return PlanResult(latest, answer.result, answer.ingress, context_.executor.WallNow());
  });
  if (!written.ok()) {
    co_return co_await Unfinished(attempt, "failed to update load balancer status",
                                  FailedAnswer(written));
  }
  progress.ingress = std::move(answer.ingress);
  progress.plugin_finalizers.clear();
  const ServicePtr published = services_.Find(service.key(), service.uid);
  for (const std::string& finalizer : provider.plugin.description()->finalizers()) {
    if (published != nullptr && kube::HasFinalizer(*published, finalizer)) {
      progress.plugin_finalizers.push_back(finalizer);
    }
  }
  SetPhase(progress, Progress::Phase::kReady);
  // An update of the backends alone has looked at nothing else, so it puts no check off.
  if (attempt.occasion != Occasion::kBackends) {
    progress.due = context_.executor.Now() + NextDriftCheck(settings_.drift_check_period, jitter_);
  }
  co_return Next::After(progress.due - context_.executor.Now());
}

// The new owner must show that it can serve the Service before the old one's address is given up.
Task<LoadBalancerAnswer> ServiceController::Move(const Attempt& attempt, PluginId from, PluginId to,
                                                 pb::LoadBalancerSpec spec) {
  const kube::Service& service = *attempt.service;
  ToProto(service, spec.mutable_service());
  LoadBalancerAnswer answer = co_await context_.providers[to].load_balancers.Ensure(
      std::move(spec), /*dry_run=*/true, attempt.span.context());
  if (!IsDone(answer.result) && !IsPending(answer.result)) {
    co_return FailedAnswer(absl::FailedPreconditionError(
        absl::StrCat("the dry run at plugin ", context_.providers[to].plugin.name(),
                     " did not pass: ", answer.result.message())));
  }
  const ServicePtr current = services_.Find(service.key(), service.uid);
  if (current == nullptr || !SameInputs(service, *current)) {
    co_return FailedAnswer(absl::AbortedError("the Service changed meanwhile"));
  }
  if (attempt.occasion == Occasion::kChanged) reporter_.Deleting(service);
  answer = co_await DeleteAt(attempt, from);
  if (IsUnfinished(answer)) co_return answer;
  reporter_.Deleted(service);
  const absl::Status written = co_await WriteService(service, [&](const kube::Service& latest) {
    return PlanHandover(latest, context_.providers[from].plugin, context_.providers[to].plugin);
  });
  if (!written.ok()) co_return FailedAnswer(written);
  attempt.progress.history.owner = to;
  co_return answer;
}

Task<Next> ServiceController::CleanUp(ServicePtr service, Progress& progress,
                                      std::vector<PluginId> plugins) {
  Surroundings surroundings;
  std::vector<const Plugin*> former_owners;
  for (const PluginId id : plugins) {
    surroundings.epoch += epochs_[id];
    former_owners.push_back(&context_.providers[id].plugin);
  }
  const Due due = WhatIsDue(*service, surroundings, progress, context_.executor.Now());
  if (due.occasion == Occasion::kNone) co_return Next::After(due.wait);
  Span span("delete load balancer");
  span.SetAttribute("k8s.service.name", service->key());
  const Attempt attempt{service, progress, due.occasion, span};
  Begin(attempt, surroundings);
  if (due.occasion == Occasion::kChanged) reporter_.Deleting(*service);

  // One plugin that is down does not keep the others from deleting what they hold.
  std::optional<LoadBalancerAnswer> unfinished;
  for (const PluginId id : plugins) {
    LoadBalancerAnswer answer = co_await DeleteAt(attempt, id);
    if (IsUnfinished(answer)) unfinished = std::move(answer);
  }
  if (unfinished.has_value())
    co_return co_await Unfinished(attempt, kDeleteStep, *std::move(unfinished));

  const absl::Status released = co_await WriteService(*service, [&](const kube::Service& latest) {
    return PlanRelease(latest, former_owners, context_.executor.WallNow());
  });
  if (!released.ok()) {
    co_return co_await Unfinished(attempt, "failed to remove load balancer cleanup finalizer",
                                  FailedAnswer(released));
  }
  reporter_.Deleted(*service);
  SetPhase(progress, Progress::Phase::kReleased);
  progress = {.phase = Progress::Phase::kReleased};
  co_return Next::Rest();
}

// The answer's update is written here, since no other result of a finished delete is published.
Task<LoadBalancerAnswer> ServiceController::DeleteAt(const Attempt& attempt, PluginId plugin) {
  const kube::Service& service = *attempt.service;
  LoadBalancerAnswer answer =
      co_await context_.providers[plugin].load_balancers.Delete(service, attempt.span.context());
  Vet(attempt, plugin, answer);
  if (IsUnfinished(answer)) co_return answer;
  const absl::Status written = co_await WriteService(service, [&](const kube::Service& latest) {
    Patch patch(kube::Subresource::kStatus);
    ApplyUpdate(answer.result.update(), latest, context_.executor.WallNow(), patch);
    return patch;
  });
  co_return written.ok() ? answer : FailedAnswer(written);
}

// A Service that is gone needs no write. Its departure is dealt with next.
template <typename Plan>
Task<absl::Status> ServiceController::WriteService(const kube::Service& service, Plan plan) {
  const ServicePtr current = services_.Find(service.key(), service.uid);
  if (current == nullptr || plan(*current).empty()) co_return absl::OkStatus();
  const Semaphore::Permit permit = co_await writing_.Acquire();
  const absl::Status status = co_await Write(context_, services_, service, plan);
  co_return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

Task<absl::Status> ServiceController::Mark(const kube::Service& service, PluginId owner) {
  return WriteService(service, [this, owner](const kube::Service& latest) {
    return PlanMarks(latest, context_.providers[owner].plugin);
  });
}

void ServiceController::Vet(const Attempt& attempt, PluginId plugin,
                            LoadBalancerAnswer& answer) const {
  RecordEvents(answer.result, attempt.service->ref(), context_.events);
  if (!answer.result.has_update()) return;
  const absl::Status valid =
      ValidateUpdate(answer.result.update(), *context_.providers[plugin].plugin.description());
  if (!valid.ok()) {
    answer.result = Nonsense(valid.message());
    answer.ingress.clear();
    return;
  }
  // The plugin's own annotations are no news to it. One that held the time would never settle.
  attempt.progress.tried = std::make_shared<const kube::Service>(
      WithAnnotationsOf(answer.result.update(), *attempt.progress.tried));
}

Task<Next> ServiceController::Unfinished(const Attempt& attempt, std::string step,
                                         LoadBalancerAnswer answer) {
  const kube::Service& service = *attempt.service;
  Progress& progress = attempt.progress;
  const absl::Status written = co_await WriteService(service, [&](const kube::Service& latest) {
    return PlanResult(latest, answer.result, answer.ingress, context_.executor.WallNow());
  });
  if (IsPending(answer.result) && !written.ok()) answer.result = FailedResult(written);

  absl::Duration wait = RetryAfter(answer.result);
  if (IsPending(answer.result)) {
    SetPhase(progress, Progress::Phase::kPending);
    reporter_.Pending(service, answer.result);
  } else {
    SetPhase(progress, Progress::Phase::kFailing);
    attempt.span.SetStatus(absl::UnknownError(answer.result.message()));
    reporter_.Failed(service, step, answer);
    if (service.deleting && services_.Find(service.key(), service.uid) == nullptr) {
      reporter_.FailedForDeparted(service, answer.result);
    }
    progress.throttled = answer.result.failure_kind() == pb::FAILURE_KIND_THROTTLED;
    const bool cleanup = service.deleting || !kube::IsLoadBalancer(service);
    // An update of the backends that fails is followed at once by a whole ensure.
    if (attempt.occasion != Occasion::kBackends || progress.throttled) {
      wait =
          std::max(wait, (cleanup ? kCleanupBackoff : kEnsureBackoff).After(++progress.failures));
    }
  }
  progress.due = context_.executor.Now() + wait;
  co_return IsPending(answer.result) ? Next::After(wait) : Next::Retry(wait);
}

void ServiceController::Begin(const Attempt& attempt, const Surroundings& surroundings) const {
  Progress& progress = attempt.progress;
  if (progress.tried_in.epoch != surroundings.epoch) {
    progress.failures = 0;
    progress.due = context_.executor.Now();  // So that an update of the backends leaves it due.
  }
  progress.tried = attempt.service;
  progress.tried_in = surroundings;
  progress.tried_at = context_.executor.Now();
}

void ServiceController::SetPhase(Progress& progress, Progress::Phase phase) {
  ServiceReporter::PhaseChanged(std::exchange(progress.phase, phase), phase);
  if (phase == Progress::Phase::kReady) progress.failures = 0;
}

}  // namespace hawser::host
