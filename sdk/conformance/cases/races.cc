// Calls that are cancelled, run out of time, or come at once.

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/steps/balancers.h"
#include "sdk/conformance/steps/cloud.h"
#include "sdk/conformance/steps/inputs.h"
#include "sdk/conformance/steps/instances.h"
#include "sdk/conformance/steps/routes.h"

namespace hawser::conformance {
namespace {

void LookUpsCancelled(Trial& t) {
  const pb::GetInstancesRequest request = OneLookUp(t);
  // More than a pool of threads or connections is likely to hold, should each one leak.
  for (int i = 0; i < 40; ++i) {
    const auto call = t.Start("GetInstances", WithInputs(t, request));
    t.Sleep(absl::Microseconds(100) * i);
  }
  ExpectRunning(t, request);
}

// The plugin's own query runs out of time a moment before the call does.
void LookUpsShortOfTime(Trial& t) {
  const pb::GetInstancesRequest request = OneLookUp(t);
  for (int millis = 1; millis <= 1024; millis *= 2) {
    const ExchangePtr exchange =
        t.Send("GetInstances", WithInputs(t, request), {.timeout = absl::Milliseconds(millis)});
    t.Expect(!IsGone(ReadInstances(t, request, *exchange).front()),
             absl::StrCat("the instance or a failure, with a deadline of ", millis, " ms"));
  }
  ExpectRunning(t, request);
}

void LookUpsAtOnce(Trial& t) {
  const uint32_t declared = t.description().limits().max_concurrent_calls();
  const size_t count = declared == 0 ? 4 : std::min(declared, 16U);
  for (int round = 0; round < 3; ++round) {
    std::vector<pb::GetInstancesRequest> requests(count, OneLookUp(t));
    std::vector<std::unique_ptr<Call>> calls;
    for (pb::GetInstancesRequest& request : requests) {
      *request.add_nodes() = AbsentNode(t.fixture(), static_cast<int>(calls.size()));
      calls.push_back(t.Start("GetInstances", WithInputs(t, request)));
    }
    for (size_t i = 0; i < count; ++i) {
      auto found = ReadInstances(t, requests[i], *t.Await(std::move(calls[i])));
      // A cloud may throttle them, but an answer must be right the first time.
      const auto waits = [](const pb::Instance& each) { return Patience::MayPass(each.result()); };
      if (std::any_of(found.begin(), found.end(), waits)) found = LookUp(t, requests[i]);
      ExpectState(t, found[0], pb::INSTANCE_STATE_RUNNING);
      ExpectState(t, found[1], pb::INSTANCE_STATE_NOT_FOUND);
    }
  }
}

void EnsureCancelled(Trial& t) {
  SharedBalancer(t);
  const Resources before = ListResources(t);
  auto request = EnsureRequest(t, {OwnService(t)});
  StartCreating(t, request).reset();
  Ensure(t, request);
  ExpectSettled(t, request);
  ExpectCleanDelete(t, ServiceIn(request), before);
}

void DeleteCancelled(Trial& t) {
  const Resources before = ListResources(t);
  auto request = GivenBalancer(t);
  auto call =
      t.Start("DeleteLoadBalancer", DeleteRequest(t, ServiceIn(request)).SerializeAsString());
  t.Sleep(t.lab().findings().create_time / 4);
  call.reset();
  ExpectCleanDelete(t, ServiceIn(request), before);
}

void TwoServicesAtOnce(Trial& t) {
  auto first = EnsureRequest(t, {OwnService(t, 0)});
  auto second = EnsureRequest(t, {OwnService(t, 1)});
  if (t.description().limits().max_concurrent_calls() != 1) {
    auto first_call = StartEnsure(t, first);
    auto second_call = StartEnsure(t, second);
    const bool first_done = IsDone(AwaitEnsure(t, first, std::move(first_call))[0].result());
    const bool second_done = IsDone(AwaitEnsure(t, second, std::move(second_call))[0].result());
    // One that was done must not have been lost to the other's write.
    if (first_done) ExpectExists(t, ServiceIn(first));
    if (second_done) ExpectExists(t, ServiceIn(second));
  }
  const std::string taken = Addresses(Ensure(t, first).ingress());
  t.Expect(Addresses(Ensure(t, second).ingress()) != taken,
           "another address than the first Service has, since they have the same port");
}

void OneServiceTwiceAtOnce(Trial& t) {
  SharedBalancer(t);
  const Resources before = ListResources(t);
  auto first = EnsureRequest(t, {OwnService(t)});
  auto first_call = StartCreating(t, first);
  auto second = first;
  auto second_call = StartEnsure(t, second);
  const Ensured answers[] = {AwaitEnsure(t, first, std::move(first_call)).front(),
                             AwaitEnsure(t, second, std::move(second_call)).front()};
  const std::string address = Addresses(Ensure(t, second).ingress());
  for (const Ensured& answer : answers) {
    t.Expect(!IsDone(answer.result()) || Addresses(answer.ingress()) == address,
             absl::StrCat("one load balancer, at ", address, ", from two ensures at once"),
             Brief(answer));
  }
  ExpectCleanDelete(t, ServiceIn(second), before);
}

// Unless the delete waits, the abandoned ensure makes a load balancer that nobody will delete.
void DeleteOvertakesEnsure(Trial& t) {
  SharedBalancer(t);
  const Resources before = ListResources(t);
  auto request = EnsureRequest(t, {OwnService(t)});
  StartCreating(t, request).reset();
  Delete(t, ServiceIn(request));
  t.Sleep(2 * t.lab().findings().create_time);
  ExpectNothingLeft(t, ServiceIn(request));
  ExpectResources(t, before, "since the Service was deleted");
}

void RouteChangeCancelled(Trial& t) {
  const Routes routes = {NewRoute(t, 0, 0), NewRoute(t, 1, 1)};
  const pb::ChangeRoutesRequest request = ChangeRequest(t, {}, routes);
  for (const int millis : {1, 10, 50}) {
    const auto call = t.Start("ChangeRoutes", WithInputs(t, request));
    t.Sleep(absl::Milliseconds(millis));
  }
  ChangeRoutes(t, request);
  ExpectRoutes(t, routes);
}

// Where a table is read, changed and written whole, one write can undo the other.
void RouteChangesAtOnce(Trial& t) {
  const Routes routes = {NewRoute(t, 0, 0), NewRoute(t, 1, 1)};
  std::vector<std::pair<pb::ChangeRoutesRequest, std::unique_ptr<Call>>> calls;
  for (const pb::Route& route : routes) {
    const pb::ChangeRoutesRequest request = ChangeRequest(t, {}, {route});
    calls.emplace_back(request, t.Start("ChangeRoutes", WithInputs(t, request)));
  }
  for (auto& [request, call] : calls) {
    if (!IsDone(ReadChanges(t, request, *t.Await(std::move(call))).front()))
      ChangeRoutes(t, request);
  }
  ExpectRoutes(t, routes);
}

}  // namespace

Cases RaceCases() {
  return {
      {"instances.cancelled", "2.4", LookUpsCancelled, kInstances},
      {"instances.short-deadline", "2.3", LookUpsShortOfTime, kInstances},
      {"instances.concurrent", "2.5", LookUpsAtOnce, kInstances},
      {"lb.cancelled", "2.4", EnsureCancelled, kBalancers, 1},
      {"lb.delete-cancelled", "2.4", DeleteCancelled, kBalancers, 1},
      {"lb.concurrent", "2.5", TwoServicesAtOnce, kBalancers, 2},
      {"lb.ensure-meets-ensure", "6.14", OneServiceTwiceAtOnce, kBalancers, 1},
      {"lb.delete-meets-ensure", "6.14", DeleteOvertakesEnsure, kBalancers, 1},
      {"route.cancelled", "2.4", RouteChangeCancelled, kRoutes},
      {"route.concurrent", "2.5", RouteChangesAtOnce, kRoutes},
  };
}

}  // namespace hawser::conformance
