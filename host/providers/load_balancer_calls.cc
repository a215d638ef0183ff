#include "host/providers/load_balancer_calls.h"

#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/base/tuning.h"
#include "host/providers/convert.h"
#include "host/providers/description.h"
#include "host/providers/result.h"

namespace hawser::host {
namespace {

constexpr size_t kYoungCalls = 2;
constexpr absl::Duration kYoungFor = absl::Milliseconds(100);
// Each call carries every Node. With more than these, calls are fewer and so fuller.
constexpr size_t kManyNodes = 1000;

absl::Status CheckAble(const Plugin& plugin, bool dry_run) {
  if (!plugin.capabilities().load_balancers()) {
    return absl::FailedPreconditionError(
        absl::StrCat("plugin ", plugin.name(), " does not serve load balancers"));
  }
  if (dry_run && !plugin.capabilities().dry_run()) {
    return absl::UnimplementedError(absl::StrCat("plugin ", plugin.name(), " cannot do a dry run"));
  }
  return absl::OkStatus();
}

// Events, updates and changes stay when the status is refused: they come with any outcome.
void ReadEnsureResponse(pb::EnsureLoadBalancersResponse response, bool needs_address,
                        LoadBalancerAnswer& answer) {
  answer.result = std::move(*response.mutable_result());
  Sanitize(answer.result);
  answer.pod_conditions.assign(response.pod_conditions().begin(), response.pod_conditions().end());
  if (!needs_address || !(IsDone(answer.result) || IsPending(answer.result))) return;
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

Task<absl::StatusOr<LoadBalancerCalls::Admission>> LoadBalancerCalls::Admit(bool dry_run) {
  slots_.SetLimit(LimitsOf(plugin_).load_balancer_calls);
  Admission admission;
  admission.slot = co_await slots_.Acquire();
  // The plugin may be replaced while its inputs are read, by one that declares others.
  std::string declared;
  do {
    HAWSER_CO_RETURN_IF_ERROR(co_await sight_.Confirm());
    HAWSER_CO_RETURN_IF_ERROR(CheckAble(plugin_, dry_run));
    const pb::Inputs& wanted = plugin_.description()->inputs();
    if (inputs_ == nullptr && (wanted.other_services() || !wanted.config_maps().empty())) {
      co_return absl::FailedPreconditionError("the inputs that the plugin needs are not supplied");
    }
    if (wanted.config_maps().empty()) break;
    declared = plugin_.description()->start_id();
    auto read = co_await inputs_->ConfigMapsFor(plugin_, dry_run);
    if (!read.ok()) co_return read.status();
    admission.config_maps = *std::move(read);
  } while (declared != plugin_.description()->start_id());
  if (plugin_.description()->inputs().other_services()) {
    HAWSER_CO_RETURN_IF_ERROR(inputs_->CheckOtherServices());
  }
  co_return admission;
}

template <typename Message>
void LoadBalancerCalls::AddShared(Admission& admission, const std::set<absl::string_view>& uids,
                                  Message& request) const {
  for (pb::ConfigMap& map : admission.config_maps) *request.add_config_maps() = std::move(map);
  if (plugin_.description()->inputs().other_services()) {
    inputs_->AddOtherServices(plugin_, uids, *request.mutable_other_services());
  }
}

Task<> LoadBalancerCalls::Pump() {
  while (true) {
    while (queue_.empty()) co_await queued_.Wait();
    co_await Sleep(executor_, absl::ZeroDuration());  // The rest of this turn's Services join.
    pace_.SetLimit(last_nodes_ > kManyNodes ? 1 : kYoungCalls);
    Semaphore::Permit pace = co_await pace_.Acquire();
    const bool dry_run = queue_.front().dry_run;
    absl::StatusOr<Admission> admission = co_await Admit(dry_run);
    const absl::Status status = admission.ok() ? backends_.CheckComplete() : admission.status();
    if (status.ok()) {
      tasks_.Spawn(Call(*std::move(admission), std::move(pace)));
      continue;
    }
    for (Request& request : std::exchange(queue_, {})) {
      if (request.dry_run == dry_run) {
        request.promise.Set({.result = FailedResult(status)});
      } else {
        queue_.push_back(std::move(request));
      }
    }
  }
}

std::shared_ptr<EnsureStream> LoadBalancerCalls::Send(Admission& admission, Span& span,
                                                      Waiters& waiters) {
  pb::EnsureLoadBalancersRequest request;
  request.set_cluster_name(cluster_name_);
  request.set_dry_run(queue_.front().dry_run);
  const size_t limit = LimitsOf(plugin_).services_per_call;
  while (!queue_.empty() && queue_.front().dry_run == request.dry_run() && waiters.size() < limit) {
    Request& item = queue_.front();
    if (!waiters.empty()) span.AddLink(item.caller);
    const bool needs_address = !item.dry_run && item.spec.service().type() == "LoadBalancer";
    waiters.emplace(item.spec.service().uid(), Waiter{item.promise, needs_address});
    *request.add_load_balancers() = std::move(item.spec);
    queue_.pop_front();
  }
  backends_.AddTo(request);
  last_nodes_ = request.nodes_size();
  std::set<absl::string_view> uids;
  for (const auto& [uid, waiter] : waiters) uids.insert(uid);
  AddShared(admission, uids, request);
  return plugin_.EnsureLoadBalancers(request, span.context());
}

Task<> LoadBalancerCalls::Call(Admission admission, Semaphore::Permit pace) {
  Span span("ensure load balancers", queue_.front().caller);
  const LoadBalancerAnswer common{.backends = backends_.summary(),
                                  .request_id = RequestId(span.context())};
  Waiters waiters;
  const std::shared_ptr<EnsureStream> stream = Send(admission, span, waiters);
  // Before the plugin, in the same Pod, needs as much for its copy of the request.
  if (last_nodes_ > kManyNodes) ReturnFreeMemory();
  Timer young(executor_);
  young.Start(kYoungFor * (1 + last_nodes_ / kManyNodes), [&pace] { pace.reset(); });
  while (true) {
    auto item = co_await stream->Pop();
    LoadBalancerAnswer answer = common;
    if (const auto* status = std::get_if<absl::Status>(&item)) {
      answer.result =
          status->ok() ? Nonsense("it has no result for this Service") : FailedResult(*status);
      for (const auto& [uid, waiter] : waiters) waiter.promise.Set(answer);
      co_return;
    }
    auto& response = std::get<pb::EnsureLoadBalancersResponse>(item);
    const auto waiter = waiters.extract(response.service_uid());
    if (waiter.empty()) {
      LogWarning("Ignoring a result for a Service that was not asked for, or has one already",
                 {{"plugin", plugin_.name()}, {"requestID", common.request_id}});
      continue;
    }
    ReadEnsureResponse(std::move(response), waiter.mapped().needs_address, answer);
    waiter.mapped().promise.Set(std::move(answer));
  }
}

Task<LoadBalancerAnswer> LoadBalancerCalls::Delete(const kube::Service& service,
                                                   TraceContext caller) {
  absl::StatusOr<Admission> admission = co_await Admit(/*dry_run=*/false);
  if (!admission.ok()) co_return LoadBalancerAnswer{.result = FailedResult(admission.status())};
  pb::DeleteLoadBalancerRequest request;
  request.set_cluster_name(cluster_name_);
  ToProto(service, request.mutable_service());
  AddShared(*admission, {service.uid}, request);
  const absl::Time asked_at = executor_.Now();
  const auto response = co_await plugin_.DeleteLoadBalancer(request, caller);
  LoadBalancerAnswer answer{
      .result = response.ok() ? response->result() : FailedResult(response.status()),
      .request_id = RequestId(caller)};
  Sanitize(answer.result);
  // "Nothing is left" is also what the wrong account says, and credentials can change at any time.
  if (IsDone(answer.result) && answer.result.changes().empty()) {
    const absl::Status sight = co_await sight_.VouchForAbsence(asked_at);
    if (!sight.ok()) answer.result = FailedResult(sight);
  }
  co_return answer;
}

}  // namespace hawser::host
