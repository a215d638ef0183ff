#include "host/ctl/plan/dry_run_plugin.h"

#include <utility>
#include <variant>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/duration.h"
#include "host/ctl/plan/fields.h"
#include "host/providers/result.h"

namespace hawser::host::ctl {
namespace {

Subject ServiceSubject(const pb::Service& service) {
  return {"Service", absl::StrCat(service.namespace_(), "/", service.name())};
}

// A dry run need not give an address, but the controller accepts no finished ensure without one.
void SupplyAddress(const pb::Service& service, pb::EnsureLoadBalancersResponse& response) {
  if (!IsDone(response.result()) || !response.ingress().empty() || service.type() != "LoadBalancer")
    return;
  if (absl::c_none_of(response.result().changes(),
                      [](const pb::Change& change) { return change.changes_address(); })) {
    *response.mutable_ingress() = service.ingress();
  }
  if (response.ingress().empty()) response.add_ingress()->set_hostname(kUnknownHostname);
}

}  // namespace

Future<absl::StatusOr<pb::GetInstancesResponse>> DryRunPlugin::GetInstances(
    const pb::GetInstancesRequest& request, const TraceContext& caller) {
  return clock_.Track(LookUp(request, caller));
}

std::shared_ptr<EnsureStream> DryRunPlugin::EnsureLoadBalancers(
    const pb::EnsureLoadBalancersRequest& request, const TraceContext& caller) {
  auto out = std::make_shared<EnsureStream>();
  clock_.Track(Ensure(request, caller, out)).Then([](Done) {});
  return out;
}

Future<absl::StatusOr<pb::DeleteLoadBalancerResponse>> DryRunPlugin::DeleteLoadBalancer(
    const pb::DeleteLoadBalancerRequest& request, const TraceContext& caller) {
  return clock_.Track(Delete(request, caller));
}

Future<absl::StatusOr<pb::ListRoutesResponse>> DryRunPlugin::ListRoutes(
    const pb::ListRoutesRequest& request, const TraceContext& caller) {
  return clock_.Track(List(request, caller));
}

Future<absl::StatusOr<pb::ChangeRoutesResponse>> DryRunPlugin::ChangeRoutes(
    const pb::ChangeRoutesRequest& request, const TraceContext& caller) {
  return clock_.Track(Change(request, caller));
}

Future<absl::StatusOr<pb::GetVolumeLabelsResponse>> DryRunPlugin::GetVolumeLabels(
    const pb::GetVolumeLabelsRequest& request, const TraceContext& caller) {
  return clock_.Track(Locate(request, caller));
}

void DryRunPlugin::NoteChanges(const Subject& subject, absl::string_view step, pb::Result& result) {
  ledger_[subject].cloud[absl::StrCat(step, " ", name())] = {
      name(), {result.changes().begin(), result.changes().end()}};
  // Nothing happens in the cloud, so only an update can lead to another answer.
  if (IsPending(result)) {
    DurationToProto(result.has_update() ? kAskAgain : absl::Hours(1), result.mutable_retry_after());
  }
}

void DryRunPlugin::NoteFailure(const Subject& subject, absl::string_view what, pb::Result result) {
  Sanitize(result);
  if (IsFailed(result)) {
    ledger_[subject].errors[absl::StrCat(what, name())] =
        absl::StrCat(what, ": ", result.message());
  }
}

pb::Result DryRunPlugin::CannotPlan(const Subject& subject, absl::string_view work) {
  pb::Result result;
  result.set_outcome(pb::OUTCOME_PENDING);
  result.set_message(absl::StrCat("It cannot be planned: plugin ", name(),
                                  " has no dry run, and would be asked to ", work));
  DurationToProto(absl::Hours(1), result.mutable_retry_after());
  Ledger::Entry& entry = ledger_[subject];
  entry.unplannable = true;
  entry.errors[result.message()] = result.message();
  return result;
}

Task<absl::StatusOr<pb::GetInstancesResponse>> DryRunPlugin::LookUp(pb::GetInstancesRequest request,
                                                                    TraceContext caller) {
  const bool joining = request.purpose() == pb::PURPOSE_INITIALIZE;
  const bool can_dry_run = CanDryRun();
  request.set_dry_run(joining && can_dry_run);
  // A refresh fills the same fields, so at least what would happen in the cluster is known.
  if (joining && !can_dry_run) request.set_purpose(pb::PURPOSE_REFRESH);
  absl::StatusOr<pb::GetInstancesResponse> response = co_await real_.GetInstances(request, caller);
  answered_();
  constexpr absl::string_view kFailed = "Failed to get instance info";
  if (!response.ok()) {
    NoteFailure({"Plugin", name()}, kFailed, FailedResult(response.status()));
    co_return response;
  }
  for (pb::Instance& instance : *response->mutable_instances()) {
    const Subject node{"Node", instance.node_name()};
    if (joining && !can_dry_run && instance.state() != pb::INSTANCE_STATE_NOT_FOUND &&
        instance.state() != pb::INSTANCE_STATE_NOT_MANAGED) {
      CannotPlan(node, "initialize its instance");
    }
    if (!instance.has_result()) continue;
    NoteFailure(node, kFailed, instance.result());
    if (joining) NoteChanges(node, "initialize", *instance.mutable_result());
  }
  co_return response;
}

Task<Done> DryRunPlugin::Ensure(pb::EnsureLoadBalancersRequest request, TraceContext caller,
                                std::shared_ptr<EnsureStream> out) {
  const auto pass_on = [this, out](auto item) {
    clock_.Post([out, item = std::move(item)]() mutable { out->Push(std::move(item)); });
  };
  if (!CanDryRun()) {
    for (const pb::LoadBalancerSpec& spec : request.load_balancers()) {
      pb::EnsureLoadBalancersResponse response;
      response.set_service_uid(spec.service().uid());
      *response.mutable_result() =
          CannotPlan(ServiceSubject(spec.service()), "ensure its load balancer");
      pass_on(std::move(response));
    }
    pass_on(absl::OkStatus());
    co_return Done();
  }
  // The host's own dry run, before a move, changes nothing in earnest either.
  const bool rehearsal = request.dry_run();
  request.set_dry_run(true);
  std::map<std::string, const pb::Service*> services;
  for (pb::LoadBalancerSpec& spec : *request.mutable_load_balancers()) {
    spec.set_only_backends_changed(
        false);  // The earlier ensure that the hint counts on did nothing.
    services[spec.service().uid()] = &spec.service();
  }
  const std::shared_ptr<EnsureStream> stream = real_.EnsureLoadBalancers(request, caller);
  for (bool ended = false; !ended;) {
    auto item = co_await stream->Pop();
    auto* response = std::get_if<pb::EnsureLoadBalancersResponse>(&item);
    ended = response == nullptr;
    if (!ended && !rehearsal && services.contains(response->service_uid())) {
      const pb::Service& service = *services[response->service_uid()];
      NoteChanges(ServiceSubject(service), "ensure", *response->mutable_result());
      SupplyAddress(service, *response);
      answered_();
    }
    pass_on(std::move(item));
  }
  co_return Done();
}

Task<absl::StatusOr<pb::DeleteLoadBalancerResponse>> DryRunPlugin::Delete(
    pb::DeleteLoadBalancerRequest request, TraceContext caller) {
  const Subject service = ServiceSubject(request.service());
  absl::StatusOr<pb::DeleteLoadBalancerResponse> response = pb::DeleteLoadBalancerResponse();
  if (!CanDryRun()) {
    *response->mutable_result() = CannotPlan(service, "delete its load balancer");
    co_return response;
  }
  request.set_dry_run(true);
  response = co_await real_.DeleteLoadBalancer(request, caller);
  answered_();
  if (response.ok()) NoteChanges(service, "delete", *response->mutable_result());
  co_return response;
}

Task<absl::StatusOr<pb::ListRoutesResponse>> DryRunPlugin::List(pb::ListRoutesRequest request,
                                                                TraceContext caller) {
  absl::StatusOr<pb::ListRoutesResponse> response = co_await real_.ListRoutes(request, caller);
  answered_();
  if (!response.ok())
    NoteFailure({"Plugin", name()}, "Could not list routes", FailedResult(response.status()));
  co_return response;
}

void DryRunPlugin::NoteRoute(const pb::Route& route, pb::ChangeAction action, bool replaced,
                             pb::Result& result) {
  const Subject subject{"Route", route.destination_cidr()};
  const bool deletes = action == pb::CHANGE_ACTION_DELETE;
  // The controller reports a create that fails, but only logs a delete.
  if (deletes) NoteFailure(subject, "Could not delete route", result);
  // The host knows of the change, whether or not the plugin lists it.
  if (IsDone(result) && result.changes().empty() && !replaced) {
    pb::Change& change = *result.add_changes();
    change.set_action(action);
    change.set_kind("Route");
    change.set_name(route.destination_cidr());
  }
  NoteChanges(subject, absl::StrCat(deletes ? "1 " : "2 ", route.name()), result);
}

Task<absl::StatusOr<pb::ChangeRoutesResponse>> DryRunPlugin::Change(pb::ChangeRoutesRequest request,
                                                                    TraceContext caller) {
  absl::StatusOr<pb::ChangeRoutesResponse> response = pb::ChangeRoutesResponse();
  if (!CanDryRun()) {
    for (const pb::Route& route : request.deletes()) {
      *response->add_delete_results() =
          CannotPlan({"Route", route.destination_cidr()}, "delete it");
    }
    for (const pb::Route& route : request.creates()) {
      *response->add_create_results() =
          CannotPlan({"Route", route.destination_cidr()}, "create it");
    }
    co_return response;
  }
  request.set_dry_run(true);
  response = co_await real_.ChangeRoutes(request, caller);
  answered_();
  if (!response.ok() || response->delete_results_size() != request.deletes_size() ||
      response->create_results_size() != request.creates_size()) {
    NoteFailure({"Plugin", name()}, "Could not change routes",
                response.ok() ? Nonsense("it has not one result for each route")
                              : FailedResult(response.status()));
    co_return response;
  }
  for (int i = 0; i < request.deletes_size(); ++i) {
    const bool replaced = absl::c_any_of(request.creates(), [&](const pb::Route& route) {
      return route.destination_cidr() == request.deletes(i).destination_cidr();
    });
    NoteRoute(request.deletes(i), pb::CHANGE_ACTION_DELETE, replaced,
              *response->mutable_delete_results(i));
  }
  for (int i = 0; i < request.creates_size(); ++i) {
    NoteRoute(request.creates(i), pb::CHANGE_ACTION_CREATE, /*replaced=*/false,
              *response->mutable_create_results(i));
  }
  co_return response;
}

Task<absl::StatusOr<pb::GetVolumeLabelsResponse>> DryRunPlugin::Locate(
    pb::GetVolumeLabelsRequest request, TraceContext caller) {
  absl::StatusOr<pb::GetVolumeLabelsResponse> response =
      co_await real_.GetVolumeLabels(request, caller);
  answered_();
  NoteFailure({"PersistentVolume", request.volume().name()}, "Could not locate the volume",
              response.ok() ? response->result() : FailedResult(response.status()));
  co_return response;
}

}  // namespace hawser::host::ctl
