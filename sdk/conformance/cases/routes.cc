// ListRoutes and ChangeRoutes.

#include "sdk/conformance/steps/routes.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/steps/cloud.h"
#include "sdk/conformance/steps/instances.h"
#include "sdk/conformance/syntax.h"

#include "hawser/base/ip.h"

namespace hawser::conformance {
namespace {

void ListIsValid(Trial& t) {
  GivenRoutes(t, {NewRoute(t, 0)});
  const pb::ListRoutesRequest request = ListRequest(t);
  std::set<std::string> names = {""};
  for (const pb::Node& node : request.nodes()) names.insert(node.name());
  for (const pb::Route& route : ListAll(t, request)) {
    t.Expect(Cidr::Parse(route.destination_cidr()).ok(), "a valid CIDR", Brief(route));
    t.Expect(names.contains(route.node_name()), "one of the Nodes sent, or none", Brief(route));
    for (const std::string& hop : route.next_hop_addresses()) {
      t.Expect(IpAddress::Parse(hop).ok(), "next hops that are IP addresses", Brief(route));
    }
  }
}

void CreatedAreListed(Trial& t) {
  const Routes routes = {NewRoute(t, 0, 0), NewRoute(t, 1, 1)};
  ChangeRoutes(t, ChangeRequest(t, {}, routes));
  const std::vector<pb::Node> nodes = ClusterNodes(t);
  for (const pb::Route& route : ExpectRoutes(t, routes)) {
    for (const pb::Node& node : nodes) {
      if (node.name() != route.node_name() || node.addresses().empty()) continue;
      for (const std::string& hop : route.next_hop_addresses()) {
        const auto same = [&](const pb::NodeAddress& a) { return SameAddress(a.address(), hop); };
        t.Expect(std::any_of(node.addresses().begin(), node.addresses().end(), same),
                 "next hops that the Node has, or the host replaces the route for ever",
                 Brief(route));
      }
    }
  }
}

// Its Node was deleted.
void OrphanIsListed(Trial& t) {
  GivenRoutes(t, {NewRoute(t, 0, 0)});
  pb::ListRoutesRequest request = ListRequest(t);
  request.mutable_nodes()->DeleteSubrange(0, 1);
  const Routes listed = ListOurs(t, request);
  t.Expect(!listed.empty(), "the route, though its Node was not sent");
  for (const pb::Route& route : listed) ChangeRoutes(t, ChangeRequest(t, {route}, {}));
  ExpectRoutes(t, {});
}

void ResultForEachRoute(Trial& t) {
  const Routes old = GivenRoutes(t, {NewRoute(t, 0)});
  const pb::ChangeRoutesRequest request = ChangeRequest(t, old, {NewRoute(t, 1)});
  ChangeRoutes(t, request);
}

void CreateRouteTwice(Trial& t) {
  const Routes routes = {NewRoute(t, 0)};
  GivenRoutes(t, routes);
  const Resources before = ListResources(t);
  t.Expect(ChangeRoutes(t, ChangeRequest(t, {}, routes)).changes().empty(),
           "no change, since the route exists");
  ExpectResources(t, before, "since the route existed");
  ExpectRoutes(t, routes);
}

void DualStackRoutes(Trial& t) {
  Routes routes(2, NewRoute(t, 0));
  routes[1].set_destination_cidr(t.fixture().ipv6_route_cidr);
  ChangeRoutes(t, ChangeRequest(t, {}, routes));
  ExpectRoutes(t, routes);
}

// Both go through one Node, so a delete by target would take the other too.
void DeleteOneRoute(Trial& t) {
  const Resources before = ListResources(t);
  const Routes listed = GivenRoutes(t, {NewRoute(t, 0), NewRoute(t, 1)});
  ChangeRoutes(t, ChangeRequest(t, {listed[0]}, {}));
  ExpectRoutes(t, {listed[1]});
  ChangeRoutes(t, ChangeRequest(t, {listed[1]}, {}));
  ExpectRoutes(t, {});
  ExpectResources(t, before, "since both routes were deleted");
}

void DeleteRouteTwice(Trial& t) {
  const Routes listed = GivenRoutes(t, {NewRoute(t, 0)});
  t.Prepare([&] {
    ChangeRoutes(t, ChangeRequest(t, listed, {}));
    ExpectRoutes(t, {});
  });
  t.Expect(ChangeRoutes(t, ChangeRequest(t, listed, {})).changes().empty(),
           "no change, since the route was gone");
}

void ReplaceRoute(Trial& t) {
  const Routes old = GivenRoutes(t, {NewRoute(t, 0, 0)});
  const Routes moved = {NewRoute(t, 0, 1)};
  ChangeRoutes(t, ChangeRequest(t, old, moved));
  ExpectRoutes(t, moved);
}

void OneBadRoute(Trial& t) {
  pb::Route bad = NewRoute(t, 1);
  bad.set_destination_cidr("not-a-range");
  const pb::Route good = NewRoute(t, 0);
  const auto results = SettleRoutes(t, ChangeRequest(t, {}, {bad, good}), /*bad=*/0);
  t.Expect(IsFailed(results[0]) && IsDone(results[1]), "a failed result, then a done one");
  ExpectRoutes(t, {good});
}

void ListAmongManyNodes(Trial& t) {
  const pb::Route route = NewRoute(t, 0);
  GivenRoutes(t, {route});
  pb::ListRoutesRequest request = ListRequest(t);
  std::vector<pb::Node> nodes = LargeCluster(t, {request.nodes().begin(), request.nodes().end()});
  for (pb::Node& node : nodes) node.clear_labels();
  request.mutable_nodes()->Assign(nodes.begin(), nodes.end());
  const Routes listed = ListOurs(t, request);
  t.Expect(!listed.empty() && listed[0].node_name() == route.node_name() && !listed[0].blackhole(),
           absl::StrCat("the route to ", route.destination_cidr(), " through ", route.node_name()));
}

}  // namespace

Cases RouteCases() {
  return {
      {"route.create", "7.1", CreatedAreListed, kRoutes},
      {"route.list", "7.1", ListIsValid, kRoutes},
      {"route.orphan", "7.1", OrphanIsListed, kRoutes},
      {"route.result-each", "7.2", ResultForEachRoute, kRoutes},
      {"route.create-twice", "7.3", CreateRouteTwice, kRoutes},
      {"route.dual-stack", "7.3", DualStackRoutes, kRoutes | kIpv6Route},
      {"route.delete", "7.4", DeleteOneRoute, kRoutes},
      {"route.delete-twice", "7.5", DeleteRouteTwice, kRoutes},
      {"route.replace", "7.6", ReplaceRoute, kRoutes | kTwoRunning},
      {"route.one-bad", "7.7", OneBadRoute, kRoutes},
      {"route.many-nodes", "7.8", ListAmongManyNodes, kRoutes},
  };
}

}  // namespace hawser::conformance
