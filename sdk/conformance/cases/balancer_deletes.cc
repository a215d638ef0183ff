// Deleting load balancers, and what is left afterwards.

#include "absl/strings/str_join.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/steps/balancers.h"
#include "sdk/conformance/steps/clean_up.h"
#include "sdk/conformance/steps/cloud.h"

namespace hawser::conformance {
namespace {

void DeleteWhole(Trial& t) {
  const Resources before = ListResources(t);
  auto request = GivenBalancer(t);
  ExpectCleanDelete(t, ServiceIn(request), before);
}

// Its author made it a ClusterIP Service.
void DeleteStripped(Trial& t) {
  const Resources before = ListResources(t);
  auto request = GivenBalancer(t);
  pb::Service service = ServiceIn(request);
  service.set_type("ClusterIP");
  service.clear_load_balancer_class();
  service.clear_external_traffic_policy();
  service.clear_annotations();
  service.clear_ingress();
  service.mutable_ports(0)->clear_node_port();
  Delete(t, service);
  // Asked as it was made, in case the plugin cannot find it any other way.
  ExpectNothingLeft(t, ServiceIn(request));
  ExpectResources(t, before, "since the Service was deleted");
}

void DeleteHalfBuilt(Trial& t) {
  SharedBalancer(t);
  const Resources before = ListResources(t);
  auto request = EnsureRequest(t, {OwnService(t)});
  StartCreating(t, request).reset();
  // That the delete must wait for the abandoned call is another rule.
  t.Sleep(t.lab().findings().create_time);
  ExpectCleanDelete(t, ServiceIn(request), before);
}

void DeleteAbsent(Trial& t) {
  auto shared = SharedBalancer(t);
  t.Expect(Delete(t, UnknownService(t)).changes().empty(), "no change, since there was nothing");
  ExpectExists(t, ServiceIn(shared));
}

// The host did not hear that the first was done, so the Service still has its status.
void DeleteTwice(Trial& t) {
  auto request = GivenBalancer(t);
  t.Prepare([&] {
    Delete(t, ServiceIn(request));
    ExpectNoBalancer(t, ServiceIn(request));
  });
  t.Expect(Delete(t, ServiceIn(request)).changes().empty(), "no change, since nothing was left");
}

// Otherwise a Service that never worked could never be deleted.
void DeleteInvalid(Trial& t) {
  pb::Service service = UnknownService(t);
  for (const auto& [key, value] : t.fixture().invalid_annotations) {
    (*service.mutable_annotations())[key] = value;
  }
  Delete(t, service);
}

// What several load balancers share is a leak only once the last has gone.
void NothingLeaks(Trial& t) {
  SharedBalancer(t);
  if (!t.ok()) return;
  const std::vector<std::string> left = CleanUp(t.lab(), Scope::kWholeRun);
  t.Show(nullptr);
  t.Expect(left.empty(), "every delete to be done", absl::StrJoin(left, "\n"));
  ExpectResources(t, t.lab().findings().first_resources.value_or(Resources()),
                  "since all that the run made was deleted");
}

}  // namespace

Cases BalancerDeleteCases() {
  return {
      {"lb.delete", "6.10", DeleteWhole, kBalancers, 1},
      {"lb.delete-stripped", "6.10", DeleteStripped, kBalancers, 1},
      {"lb.delete-half-built", "6.10", DeleteHalfBuilt, kBalancers, 1},
      {"lb.delete-absent", "6.11", DeleteAbsent, kBalancers},
      {"lb.delete-twice", "6.11", DeleteTwice, kBalancers, 1},
      {"lb.delete-invalid", "6.11", DeleteInvalid, kBalancers | kInvalidAnnotations},
  };
}

Cases LeakCases() { return {{"lb.leaks", "6.10", NothingLeaks, kBalancers | kResources}}; }

}  // namespace hawser::conformance
