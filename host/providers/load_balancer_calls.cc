#include "host/providers/load_balancer_calls.h"

#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "host/providers/convert.h"
#include "host/providers/description.h"
#include "host/providers/result.h"

namespace hawser::host {
namespace {

constexpr size_t kYoungCalls = 2;
constexpr absl::Duration kYoungFor = absl::Milliseconds(100);

// Events, updates and changes stay when the status is refused: they come with any outcome.
void ReadEnsureResponse(pb::EnsureLoadBalancersResponse response, bool dry_run,
                        LoadBalancerAnswer& answer) {
  answer.result = std::move(*response.mutable_result());
  Sanitize(answer.result);
  if (dry_run || !(IsDone(answer.result) || IsPending(answer.result))) return;
  absl::StatusOr<std::vector<kube::Ingress>> ingress = IngressFromProto(response);
  if (!ingress.ok()) {
    answer.result.MergeFrom(Nonsense(ingress.status().message()));
  } else if (ingress->empty() && IsDone(answer.result)) {
    answer.result.MergeFrom(Nonsense("it is done, but gives no address"));
  } else {
    answer.ingress = *std::move(ingress);
  }
}

}  // namespace

LoadBalancerCalls::LoadBalancerCalls(Executor& executor, Plugin& plugin, Sight& sight,
                                     Backends& backends, std::string cluster_name)
    : executor_(executor),
      plugin_(plugin),
      sight_(sight),
      backends_(backends),
      cluster_name_(std::move(cluster_name)),
      slots_(executor, 1),
      pace_(executor, kYoungCalls) {
  tasks_.Spawn(Pump());
}

Future<LoadBalancerAnswer> LoadBalancerCalls::Ensure(pb::LoadBalancerSpec spec, bool dry_run,
                                                     const TraceContext& caller) {
  const Promise<LoadBalancerAnswer> promise;
  queue_.push_back({std::move(spec), dry_run, caller, promise});
  queued_.Notify();
  return promise.future();
}

Task<absl::StatusOr<Semaphore::Permit>> LoadBalancerCalls::Admit() {
  slots_.SetLimit(LimitsOf(plugin_).load_balancer_calls);
  Semaphore::Permit slot = co_await slots_.Acquire();
  HAWSER_CO_RETURN_IF_ERROR(co_await sight_.Confirm());
  if (!plugin_.capabilities().load_balancers()) {
    co_return absl::FailedPreconditionError(
        absl::StrCat("plugin ", plugin_.name(), " does not serve load balancers"));
  }
  co_return slot;
}

Task<> LoadBalancerCalls::Pump() {
  while (true) {
    while (queue_.empty()) co_await queued_.Wait();
    co_await Sleep(executor_, absl::ZeroDuration());  // The rest of this turn's Services join.
    Semaphore::Permit pace = co_await pace_.Acquire();
    absl::StatusOr<Semaphore::Permit> slot = co_await Admit();
    if (slot.ok() && queue_.front().dry_run && !plugin_.capabilities().dry_run()) {
      const Request refused = std::move(queue_.front());
      queue_.pop_front();
      refused.promise.Set({.result = FailedResult(absl::UnimplementedError(
                               absl::StrCat("plugin ", plugin_.name(), " cannot do a dry run")))});
    } else if (slot.ok()) {
      tasks_.Spawn(Call(*std::move(slot), std::move(pace)));
    } else {
      for (const Request& request : std::exchange(queue_, {})) {
        request.promise.Set({.result = FailedResult(slot.status())});
      }
    }
  }
}

std::shared_ptr<EnsureStream> LoadBalancerCalls::Send(Span& span, Waiters& waiters) {
  pb::EnsureLoadBalancersRequest request;
  request.set_cluster_name(cluster_name_);
  request.set_dry_run(queue_.front().dry_run);
  const size_t limit = LimitsOf(plugin_).services_per_call;
  while (!queue_.empty() && queue_.front().dry_run == request.dry_run() && waiters.size() < limit) {
    Request& item = queue_.front();
    if (!waiters.empty()) span.AddLink(item.caller);
    waiters.emplace(item.spec.service().uid(), item.promise);
    *request.add_load_balancers() = std::move(item.spec);
    queue_.pop_front();
  }
  backends_.AddTo(request);
  return plugin_.EnsureLoadBalancers(request, span.context());
}

Task<> LoadBalancerCalls::Call([[maybe_unused]] Semaphore::Permit slot, Semaphore::Permit pace) {
  Timer young(executor_);
  young.Start(kYoungFor, [&pace] { pace.reset(); });
  Span span("ensure load balancers", queue_.front().caller);
  const bool dry_run = queue_.front().dry_run;
  const LoadBalancerAnswer common{.backends = backends_.summary(),
                                  .request_id = RequestId(span.context())};
  Waiters waiters;
  const std::shared_ptr<EnsureStream> stream = Send(span, waiters);
  while (true) {
    auto item = co_await stream->Pop();
    LoadBalancerAnswer answer = common;
    if (const auto* status = std::get_if<absl::Status>(&item)) {
      answer.result =
          status->ok() ? Nonsense("it has no result for this Service") : FailedResult(*status);
      for (const auto& [uid, promise] : waiters) promise.Set(answer);
      co_return;
    }
    auto& response = std::get<pb::EnsureLoadBalancersResponse>(item);
    const auto waiter = waiters.extract(response.service_uid());
    if (waiter.empty()) {
      LogWarning("Ignoring a result for a Service that was not asked for, or has one already",
                 {{"plugin", plugin_.name()}, {"requestID", common.request_id}});
      continue;
    }
    ReadEnsureResponse(std::move(response), dry_run, answer);
    waiter.mapped().Set(std::move(answer));
  }
}

Task<LoadBalancerAnswer> LoadBalancerCalls::Delete(const kube::Service& service,
                                                   TraceContext caller) {
  const absl::StatusOr<Semaphore::Permit> slot = co_await Admit();
  if (!slot.ok()) co_return LoadBalancerAnswer{.result = FailedResult(slot.status())};
  pb::DeleteLoadBalancerRequest request;
  request.set_cluster_name(cluster_name_);
  ToProto(service, request.mutable_service());
  const auto response = co_await plugin_.DeleteLoadBalancer(request, caller);
  LoadBalancerAnswer answer{
      .result = response.ok() ? response->result() : FailedResult(response.status()),
      .request_id = RequestId(caller)};
  Sanitize(answer.result);
  // "Nothing is left" is also what the wrong account says, and credentials can change at any time.
  if (IsDone(answer.result) && answer.result.changes().empty()) {
    const absl::Status sight = co_await sight_.Confirm(executor_.Now());
    if (!sight.ok()) answer.result = FailedResult(sight);
  }
  co_return answer;
}

}  // namespace hawser::host
