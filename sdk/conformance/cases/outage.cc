// What the plugin answers while its cloud fails. A true answer from a cache is as good as a
// failure.

#include <algorithm>

#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/steps/balancers.h"
#include "sdk/conformance/steps/cloud.h"
#include "sdk/conformance/steps/inputs.h"
#include "sdk/conformance/steps/instances.h"
#include "sdk/conformance/steps/routes.h"
#include "sdk/conformance/steps/volumes.h"
#include "sdk/conformance/syntax.h"

namespace hawser::conformance {
namespace {

// For a write. A plugin may retry until its deadline, which would otherwise be minutes away.
Sending Briefly(Trial& t) { return {.timeout = t.lab().read_timeout()}; }

void LookUpsInOutage(Trial& t) {
  std::vector<pb::GetInstancesRequest> requests(2, OneLookUp(t));
  requests[0].set_purpose(pb::PURPOSE_CHECK);
  requests[1].mutable_nodes(0)->clear_provider_id();
  DuringOutage(t, [&] {
    for (const pb::GetInstancesRequest& request : requests) {
      const pb::Instance found =
          ReadInstances(t, request, *t.Send("GetInstances", WithInputs(t, request))).front();
      t.Expect(StateOf(found) == pb::INSTANCE_STATE_RUNNING || !IsDone(found.result()),
               "a failure, since the cloud fails and the instance runs");
    }
  });
  // Nor may the failure be remembered as absence.
  for (const pb::GetInstancesRequest& request : requests) ExpectRunning(t, request);
}

void OutageIsNotTheAuthors(Trial& t) {
  auto shared = SharedBalancer(t);
  DuringOutage(t, [&] {
    const pb::Result result =
        AwaitEnsure(t, shared, StartEnsure(t, shared, Briefly(t)))[0].result();
    t.Expect(result.failure_kind() != pb::FAILURE_KIND_INVALID_INPUT,
             "another kind than invalid input, since the cloud fails");
  });
}

void GetInOutage(Trial& t) {
  auto shared = SharedBalancer(t);
  DuringOutage(t, [&] {
    const pb::GetLoadBalancerResponse found = GetOnce(t, ServiceIn(shared));
    t.Expect(found.exists() || !IsDone(found.result()),
             "a failure, since the cloud fails and the load balancer exists");
  });
}

void DeleteInOutage(Trial& t) {
  auto shared = SharedBalancer(t);
  DuringOutage(t, [&] {
    const std::string request = DeleteRequest(t, ServiceIn(shared)).SerializeAsString();
    t.Expect(!IsDone(ReadDelete(t, *t.Send("DeleteLoadBalancer", request, Briefly(t)))),
             "a failure, since the cloud fails and the load balancer exists");
  });
}

void RoutesInOutage(Trial& t) {
  const Routes old = GivenRoutes(t, {NewRoute(t, 0)});
  const pb::ListRoutesRequest list = ListRequest(t);
  const pb::ChangeRoutesRequest remove = ChangeRequest(t, old, {});
  DuringOutage(t, [&] {
    const auto listed = t.Parse<pb::ListRoutesResponse>(*t.Send("ListRoutes", WithInputs(t, list)));
    const auto intact = [&](const pb::Route& route) {
      return SameCidr(route.destination_cidr(), old[0].destination_cidr()) &&
             route.node_name() == old[0].node_name() && !route.blackhole();
    };
    t.Expect(!listed || std::any_of(listed->routes().begin(), listed->routes().end(), intact),
             "a failure, since the cloud fails and the route exists");
    const ExchangePtr exchange = t.Send("ChangeRoutes", WithInputs(t, remove), Briefly(t));
    t.Expect(!IsDone(ReadChanges(t, remove, *exchange).front()),
             "a failure, since the cloud fails and the route exists");
  });
}

void VolumesInOutage(Trial& t) {
  DuringOutage(t, [&] {
    for (const Fixture::Volume& known : t.fixture().volumes) {
      if (known.absent || known.zones.empty()) continue;
      const pb::GetVolumeLabelsResponse found = LocateOnce(t, known.volume);
      t.Expect(IsFailed(found.result()) || found.result().outcome() == pb::OUTCOME_PENDING ||
                   !found.zones().empty(),
               "a failure, since the cloud fails and the volume has a zone");
    }
  });
}

void DescribeInOutage(Trial& t) {
  DuringOutage(t, [&] { ExpectDescribes(t, "while the cloud fails"); });
}

void HealthInOutage(Trial& t) {
  DuringOutage(t, [&] { ExpectServing(t); });
}

void MetricsInOutage(Trial& t) {
  DuringOutage(t, [&] {
    t.Expect(t.Send("GetMetrics", "")->status.ok(), "metrics, while the cloud fails");
  });
}

}  // namespace

Cases OutageCases() {
  return {
      {"instances.outage", "2.3", LookUpsInOutage, kOutage | kInstances},
      {"lb.outage-get", "2.3", GetInOutage, kOutage | kBalancers},
      {"lb.outage-delete", "2.3", DeleteInOutage, kOutage | kBalancers},
      {"lb.outage-kind", "3.2", OutageIsNotTheAuthors, kOutage | kBalancers},
      {"route.outage", "2.3", RoutesInOutage, kOutage | kRoutes},
      {"volume.outage", "2.3", VolumesInOutage, kOutage | kVolumes | kKnownVolume},
      {"describe.outage", "4.1", DescribeInOutage, kOutage},
      {"call.health-outage", "1.6", HealthInOutage, kOutage},
      {"metrics.outage", "11.1", MetricsInOutage, kOutage | kMetrics},
  };
}

}  // namespace hawser::conformance
