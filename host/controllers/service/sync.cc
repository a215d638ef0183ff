#include "host/controllers/service/sync.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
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

// Marks come off only a version of the Service that calls for it. Otherwise, after a write whose
// reply was lost, the cache could show a Service that wants a load balancer and seems to have the
// marks for it, while they are gone.
bool IsOvertaken(const Progress& progress, const kube::Service& latest) {
  return !SameInputs(*progress.tried, latest);
}

}  // namespace

ServiceSync::ServiceSync(const ControllerContext& context, const ServiceInputs& inputs,
                         DriftSettings drift, ServiceReporter& reporter)
    : context_(context),
      services_(inputs.services),
      pods_(inputs.pods),
      drift_(drift),
      jitter_(context.seed),
      reporter_(reporter),
      writing_(context.executor, kServiceWrites) {}

Task<Next> ServiceSync::Serve(Work work, Assignment assignment, absl::StatusOr<OwnInputs> inputs) {
  Provider& provider = context_.providers[assignment.plugin];
  Span span("ensure load balancer");
  span.SetAttribute("k8s.service.name", work.service->key());
  const Attempt attempt{work.service, work.progress, work.occasion, span};
  const bool only_look = drift_.report_only && work.occasion == Occasion::kDrift &&
                         !IsTamperedWith(*work.service, work.progress);
  Begin(attempt, work.surroundings);
  reporter_.Ensuring(*work.service, provider, work.occasion);
  const auto node_sync = work.occasion == Occasion::kBackends ? reporter_.JoinNodeSync() : nullptr;
  absl::Status status = inputs.status();
  if (status.ok()) status = co_await provider.sight.Confirm();
  if (only_look) {
    if (status.ok()) co_await ReportDrift(attempt, provider, std::move(inputs->spec));
    co_return ScheduleDriftCheck(work.progress);
  }
  if (!status.ok()) co_return co_await Unfinished(attempt, kEnsureStep, FailedAnswer(status));
  co_return co_await Ensure(attempt, assignment, *std::move(inputs));
}

Task<> ServiceSync::ReportDrift(const Attempt& attempt, Provider& provider,
                                pb::LoadBalancerSpec spec) {
  if (!provider.plugin.capabilities().dry_run()) co_return;
  ToProto(*attempt.service, spec.mutable_service());
  const LoadBalancerAnswer answer = co_await provider.load_balancers.Ensure(
      std::move(spec), /*dry_run=*/true, attempt.span.context());
  reporter_.Checked(*attempt.service, provider, answer);
}

Next ServiceSync::ScheduleDriftCheck(Progress& progress) {
  const absl::Duration wait = NextDriftCheck(drift_.period, jitter_);
  progress.due = context_.executor.Now() + wait;
  return Next::After(wait);
}

Task<Next> ServiceSync::Ensure(const Attempt& attempt, const Assignment& assignment,
                               OwnInputs inputs) {
  const kube::Service& service = *attempt.service;
  pb::LoadBalancerSpec& spec = inputs.spec;
  Progress& progress = attempt.progress;
  Provider& provider = context_.providers[assignment.plugin];
  if (!assignment.delete_at.empty()) {
    LoadBalancerAnswer moved =
        co_await Move(attempt, assignment.delete_at.front(), assignment.plugin, spec);
    if (IsUnfinished(moved)) {
      co_return co_await Unfinished(attempt, "failed to move load balancer", std::move(moved));
    }
  }
  const auto marks = [&](const kube::Service& latest) {
    return PlanMarks(latest, provider.plugin);
  };
  Semaphore::Permit permit;
  if (!marks(service).empty()) permit = co_await writing_.Acquire();
  const absl::Status marked = co_await Write(context_, services_, service, marks);
  permit.reset();
  // It was deleted before it got its finalizer, and the cache has yet to show that.
  if (absl::IsNotFound(marked)) co_return Next::Rest();
  if (!marked.ok()) {
    co_return co_await Unfinished(attempt, "failed to add load balancer cleanup finalizer",
                                  FailedAnswer(marked));
  }
  progress.history = {.owner = assignment.plugin};
  // Time has passed. Nothing is sent for an old spec, or once deletion has begun, or without the
  // endpoints that a plugin which was upgraded meanwhile asks for.
  const ServicePtr current = services_.Find(service.key(), service.uid);
  if (current == nullptr || !SameInputs(service, *current) ||
      WantsEndpoints(provider.plugin, service) != spec.service().has_endpoints()) {
    progress.tried = nullptr;
    co_return Next::After(absl::ZeroDuration());
  }

  ToProto(*current, spec.mutable_service());
  spec.set_only_backends_changed(attempt.occasion == Occasion::kBackends);
  LoadBalancerAnswer answer = co_await provider.load_balancers.Ensure(
      std::move(spec), /*dry_run=*/false, attempt.span.context());
  if (!answer.request_id.empty()) progress.tried_in.backends = answer.backends.digest;
  Vet(attempt, assignment.plugin, answer);
  if (const absl::Status set = co_await SetGates(answer, inputs.pods, provider.plugin);
      !set.ok() && !IsFailed(answer.result)) {
    answer.result.MergeFrom(FailedResult(set));
  }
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
  if (attempt.occasion != Occasion::kBackends) co_return ScheduleDriftCheck(progress);
  co_return Next::After(progress.due - context_.executor.Now());
}

// A Pod that has been replaced under its name since the plugin saw it is left alone.
Task<absl::Status> ServiceSync::SetGates(const LoadBalancerAnswer& answer, const GatedPods& shown,
                                         const Plugin& plugin) {
  const absl::StatusOr<std::vector<GateChange>> changes =
      ReadGateChanges(answer.pod_conditions, shown, plugin);
  if (!changes.ok()) co_return absl::InternalError(Nonsense(changes.status().message()).message());
  absl::Status first_fault;
  for (const GateChange& change : *changes) {
    const absl::Status status =
        co_await Write(context_, pods_, *change.pod, [&](const kube::Pod& latest) {
          Patch patch(kube::Subresource::kStatus);
          patch.SetCondition(latest.readiness_gates, change.condition, context_.executor.WallNow());
          return patch;
        });
    if (!absl::IsNotFound(status)) first_fault.Update(status);
  }
  co_return Annotate(first_fault, "a readiness gate cannot be set");
}

// The new owner must show that it can serve the Service before the old one's address is given up.
Task<LoadBalancerAnswer> ServiceSync::Move(const Attempt& attempt, PluginId from, PluginId to,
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
  bool overtaken = false;
  const absl::Status written = co_await WriteService(service, [&](const kube::Service& latest) {
    overtaken = IsOvertaken(attempt.progress, latest);
    return overtaken ? Patch(kube::Subresource::kStatus)
                     : PlanHandover(latest, context_.providers[from].plugin,
                                    context_.providers[to].plugin);
  });
  if (!written.ok()) co_return FailedAnswer(written);
  if (overtaken) co_return FailedAnswer(absl::AbortedError("the Service changed meanwhile"));
  attempt.progress.history.owner = to;
  co_return answer;
}

Task<Next> ServiceSync::CleanUp(Work work, std::vector<PluginId> plugins) {
  const ServicePtr& service = work.service;
  Progress& progress = work.progress;
  std::vector<const Plugin*> former_owners;
  former_owners.reserve(plugins.size());
  for (const PluginId id : plugins) former_owners.push_back(&context_.providers[id].plugin);
  Span span("delete load balancer");
  span.SetAttribute("k8s.service.name", service->key());
  const Attempt attempt{service, progress, work.occasion, span};
  Begin(attempt, work.surroundings);
  if (work.occasion == Occasion::kChanged) reporter_.Deleting(*service);

  // One plugin that is down does not keep the others from deleting what they hold.
  std::optional<LoadBalancerAnswer> unfinished;
  for (const PluginId id : plugins) {
    LoadBalancerAnswer answer = co_await DeleteAt(attempt, id);
    if (IsUnfinished(answer)) unfinished = std::move(answer);
  }
  if (unfinished.has_value())
    co_return co_await Unfinished(attempt, kDeleteStep, *std::move(unfinished));

  bool overtaken = false;
  const absl::Status released = co_await WriteService(*service, [&](const kube::Service& latest) {
    overtaken = !latest.deleting && IsOvertaken(progress, latest);
    return overtaken ? Patch(kube::Subresource::kStatus)
                     : PlanRelease(latest, former_owners, context_.executor.WallNow());
  });
  if (!released.ok()) {
    co_return co_await Unfinished(attempt, "failed to remove load balancer cleanup finalizer",
                                  FailedAnswer(released));
  }
  reporter_.Deleted(*service);
  if (overtaken) co_return Next::After(absl::ZeroDuration());
  SetPhase(progress, Progress::Phase::kReleased);
  progress = {.phase = Progress::Phase::kReleased};
  co_return Next::Rest();
}

// The answer's update is written here, since no other result of a finished delete is published.
Task<LoadBalancerAnswer> ServiceSync::DeleteAt(const Attempt& attempt, PluginId plugin) {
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
Task<absl::Status> ServiceSync::WriteService(const kube::Service& service, Plan plan) {
  const ServicePtr current = services_.Find(service.key(), service.uid);
  if (current == nullptr || plan(*current).empty()) co_return absl::OkStatus();
  const Semaphore::Permit permit = co_await writing_.Acquire();
  const absl::Status status = co_await Write(context_, services_, service, plan);
  co_return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

Task<absl::Status> ServiceSync::Mark(const kube::Service& service, PluginId owner) {
  return WriteService(service, [this, owner](const kube::Service& latest) {
    return PlanMarks(latest, context_.providers[owner].plugin);
  });
}

void ServiceSync::Vet(const Attempt& attempt, PluginId plugin, LoadBalancerAnswer& answer) const {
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

Task<Next> ServiceSync::Unfinished(const Attempt& attempt, std::string step,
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

void ServiceSync::Begin(const Attempt& attempt, const Surroundings& surroundings) const {
  Progress& progress = attempt.progress;
  if (progress.tried_in.epoch != surroundings.epoch) {
    progress.failures = 0;
    progress.due = context_.executor.Now();  // So that an update of the backends leaves it due.
  }
  progress.tried = attempt.service;
  progress.tried_in = surroundings;
  progress.tried_at = context_.executor.Now();
}

void ServiceSync::SetPhase(Progress& progress, Progress::Phase phase) {
  ServiceReporter::PhaseChanged(std::exchange(progress.phase, phase), phase);
  if (phase == Progress::Phase::kReady) progress.failures = 0;
}

}  // namespace hawser::host
