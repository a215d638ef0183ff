// Changes to a Service and to its backends.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/steps/balancers.h"
#include "sdk/conformance/steps/cloud.h"
#include "sdk/conformance/steps/inputs.h"
#include "sdk/conformance/steps/instances.h"

namespace hawser::conformance {
namespace {

using EnsureCall = pb::EnsureLoadBalancersRequest;

enum class Demand {
  kChange,     // It must be done, and a plugin that lists changes must list one.
  kDone,       // It must be done.
  kMayRefuse,  // Not every cloud has it.
};

// Sends the shared Service's changed request, and checks what holds for every update.
void ExpectUpdate(Trial& t, EnsureCall request, Demand demand) {
  const pb::Service before = ServiceIn(request);
  const Ensured answer = Settle(t, request).front();
  if (demand == Demand::kMayRefuse && IsFailed(answer.result())) {
    t.Expect(answer.result().changes().empty(), "no change, since the update was refused");
    auto unchanged = SharedBalancer(t);
    t.Expect(Addresses(ServiceIn(unchanged).ingress()) == Addresses(before.ingress()),
             absl::StrCat("the ingress from before the refusal: ", Addresses(before.ingress())));
    return;
  }
  t.Expect(IsDone(answer.result()), "a done result");
  const auto& changes = answer.result().changes();
  t.Expect(
      demand != Demand::kChange || !t.description().capabilities().dry_run() || !changes.empty(),
      "a change, since the request differs from the last");
  t.Expect(Addresses(answer.ingress()) == Addresses(before.ingress()) ||
               std::any_of(changes.begin(), changes.end(),
                           [](const pb::Change& change) { return change.changes_address(); }),
           absl::StrCat("the ingress to stay ", Addresses(before.ingress())));
  // With the hint off, any work that it caused to be skipped would show now.
  request.mutable_load_balancers(0)->set_only_backends_changed(false);
  ExpectSettled(t, request);
}

void PortAddedAndRemoved(Trial& t) {
  EnsureCall request = SharedBalancer(t);
  AddPort(ServiceIn(request), "TCP");
  ExpectUpdate(t, request, Demand::kChange);
  ServiceIn(request).mutable_ports()->RemoveLast();
  ExpectUpdate(t, request, Demand::kChange);
}

void NodePortChanged(Trial& t) {
  EnsureCall request = SharedBalancer(t);
  pb::ServicePort& port = *ServiceIn(request).mutable_ports(0);
  port.set_node_port(port.node_port() + 2);
  ExpectUpdate(t, request, Demand::kDone);
}

void UdpPortAdded(Trial& t) {
  EnsureCall request = SharedBalancer(t);
  AddPort(ServiceIn(request), "UDP");
  ExpectUpdate(t, request, Demand::kMayRefuse);
}

void SourceRangesSet(Trial& t) {
  EnsureCall request = SharedBalancer(t);
  // The API server lets spaces and host bits through.
  ServiceIn(request).add_load_balancer_source_ranges(" 192.0.2.0/24");
  ServiceIn(request).add_load_balancer_source_ranges("198.51.100.7/25");
  ExpectUpdate(t, request, Demand::kMayRefuse);
}

void LocalPolicySet(Trial& t) {
  EnsureCall request = SharedBalancer(t);
  pb::Service& service = ServiceIn(request);
  service.set_external_traffic_policy("Local");
  service.set_health_check_node_port(service.ports(0).node_port() + 3);
  ExpectUpdate(t, request, Demand::kMayRefuse);
}

void AffinitySet(Trial& t) {
  EnsureCall request = SharedBalancer(t);
  ServiceIn(request).set_session_affinity("ClientIP");
  ServiceIn(request).set_session_affinity_timeout_seconds(10800);
  ExpectUpdate(t, request, Demand::kMayRefuse);
}

void BackendRemovedAndAdded(Trial& t) {
  EnsureCall request = SharedBalancer(t);
  // A load balancer that sends to Pods has no use for Nodes.
  const Demand demand = HasEndpoints(t, ServiceIn(request)) ? Demand::kDone : Demand::kChange;
  request.mutable_load_balancers(0)->set_only_backends_changed(true);
  for (const bool backend : {false, true}) {
    request.mutable_nodes(0)->set_backend(backend);
    ExpectUpdate(t, request, demand);
  }
}

void NoBackends(Trial& t) {
  EnsureCall request = SharedBalancer(t);
  const pb::Service service = ServiceIn(request);
  request.clear_nodes();
  // It may refuse, or be pending until there is a backend.
  AwaitEnsure(t, request, StartEnsure(t, request));
  ExpectExists(t, service);
}

void UndecidedBackend(Trial& t) {
  EnsureCall request = SharedBalancer(t);
  const Resources before = ListResources(t);
  request.mutable_nodes(0)->set_undecided(true);
  ExpectSettled(t, request);
  ExpectResources(t, before, "since an undecided Node stays a backend");
}

void HintForMissingBalancer(Trial& t) {
  EnsureCall request = EnsureRequest(t, {OwnService(t)});
  request.mutable_load_balancers(0)->set_only_backends_changed(true);
  Ensure(t, request);
  ExpectExists(t, ServiceIn(request));
}

void GoneBackend(Trial& t) {
  EnsureCall request = SharedBalancer(t);
  std::vector<pb::Node> nodes = ClusterNodes(t);
  nodes.push_back(AbsentNode(t.fixture(), 0));
  nodes.back().set_backend(true);
  SortByName(nodes);
  request.mutable_nodes()->Assign(nodes.begin(), nodes.end());
  Ensure(t, request);
}

// The Nodes that do not exist are no backends, since no cloud would take them.
void EnsureAmongManyNodes(Trial& t) {
  EnsureCall request = SharedBalancer(t);
  const std::vector<pb::Node> nodes = LargeCluster(t, ClusterNodes(t));
  request.mutable_nodes()->Assign(nodes.begin(), nodes.end());
  ExpectSettled(t, std::move(request));
}

}  // namespace

Cases BalancerUpdateCases() {
  return {
      {"lb.ports", "6.4", PortAddedAndRemoved, kBalancers},
      {"lb.node-port", "6.4", NodePortChanged, kBalancers},
      {"lb.udp", "6.4", UdpPortAdded, kBalancers},
      {"lb.source-ranges", "6.4", SourceRangesSet, kBalancers},
      {"lb.local-policy", "6.4", LocalPolicySet, kBalancers},
      {"lb.affinity", "6.4", AffinitySet, kBalancers},
      {"lb.backends", "6.5", BackendRemovedAndAdded, kBalancers | kTwoRunning},
      {"lb.no-backends", "6.5", NoBackends, kBalancers},
      {"lb.undecided", "6.5", UndecidedBackend, kBalancers},
      {"lb.hint-for-missing", "6.5", HintForMissingBalancer, kBalancers, 1},
      {"lb.gone-backend", "6.6", GoneBackend, kBalancers},
      {"lb.many-nodes", "6.16", EnsureAmongManyNodes, kBalancers},
  };
}

}  // namespace hawser::conformance
