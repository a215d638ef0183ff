#include "sdk/conformance/steps/routes.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sdk/conformance/steps/inputs.h"
#include "sdk/conformance/steps/instances.h"
#include "sdk/conformance/syntax.h"

namespace hawser::conformance {
namespace {

std::vector<pb::Node> RouteNodes(Trial& t) {
  std::vector<pb::Node> nodes = ClusterNodes(t);
  for (pb::Node& node : nodes) {
    node.clear_labels();
    node.clear_backend();
  }
  return nodes;
}

bool SameRoute(const pb::Route& a, const pb::Route& b) {
  return SameCidr(a.destination_cidr(), b.destination_cidr()) && a.node_name() == b.node_name() &&
         a.blackhole() == b.blackhole();
}

void TrackRoutes(const pb::ChangeRoutesRequest& request, const pb::ChangeRoutesResponse& response,
                 std::set<std::string>& routed) {
  for (int i = 0; i < request.deletes_size(); ++i) {
    std::erase_if(routed, [&](const std::string& cidr) {
      return IsDone(response.delete_results(i)) &&
             SameCidr(cidr, request.deletes(i).destination_cidr());
    });
  }
  for (int i = 0; i < request.creates_size(); ++i) {
    if (!IsFailed(response.create_results(i))) routed.insert(request.creates(i).destination_cidr());
  }
}

}  // namespace

pb::Route NewRoute(Trial& t, int range, size_t node) {
  const std::vector<pb::Node> nodes = ClusterNodes(t);
  const pb::Node& target = nodes[std::min(node, nodes.size() - 1)];
  pb::Route route;
  // Only the two routes of a dual-stack Node share a name, so a second range gets another.
  route.set_name(range == 0 ? target.uid() : UidFrom(target.uid()));
  route.set_destination_cidr(t.fixture().route_cidrs.at(range));
  route.set_node_name(target.name());
  return route;
}

pb::ListRoutesRequest ListRequest(Trial& t) {
  pb::ListRoutesRequest request;
  request.set_cluster_name(t.fixture().cluster_name);
  for (const pb::Node& node : RouteNodes(t)) *request.add_nodes() = node;
  return request;
}

Routes ListAll(Trial& t, const pb::ListRoutesRequest& request) {
  Patience patience(t);
  ExchangePtr exchange;
  do {
    exchange = t.Send("ListRoutes", WithInputs(t, request));
  } while (patience.Again(ResultOf(exchange->status)));
  t.Expect(exchange->status.ok(), "a list of routes");
  const auto response = t.Parse<pb::ListRoutesResponse>(*exchange);
  return response ? Routes(response->routes().begin(), response->routes().end()) : Routes();
}

Routes ListOurs(Trial& t, const pb::ListRoutesRequest& request) {
  const std::vector<std::string> ours = t.fixture().AllRouteCidrs();
  Routes routes = ListAll(t, request);
  std::erase_if(routes, [&](const pb::Route& route) {
    return std::none_of(ours.begin(), ours.end(), [&](const std::string& cidr) {
      return SameCidr(cidr, route.destination_cidr());
    });
  });
  return routes;
}

Routes ExpectRoutes(Trial& t, const Routes& wanted) {
  Routes found = wanted;
  const bool same = t.Eventually([&] {
    Routes listed = ListOurs(t, ListRequest(t));
    for (size_t i = 0; i < wanted.size(); ++i) {
      const auto matches = [&](const pb::Route& route) { return SameRoute(route, wanted[i]); };
      const auto match = std::find_if(listed.begin(), listed.end(), matches);
      if (match == listed.end()) return false;
      found[i] = *match;
      std::erase_if(listed, matches);  // A cloud with several tables may list it once for each.
    }
    return listed.empty();
  });
  const auto describe = [](std::string* out, const pb::Route& route) {
    absl::StrAppend(out, route.destination_cidr(), " through ", route.node_name());
  };
  t.Expect(same, wanted.empty() ? "no route to the fixture's ranges"
                                : absl::StrCat("of the fixture's ranges, exactly ",
                                               absl::StrJoin(wanted, " and ", describe)));
  return found;
}

pb::ChangeRoutesRequest ChangeRequest(Trial& t, const Routes& deletes, const Routes& creates) {
  pb::ChangeRoutesRequest request;
  request.set_cluster_name(t.fixture().cluster_name);
  request.mutable_deletes()->Add(deletes.begin(), deletes.end());
  request.mutable_creates()->Add(creates.begin(), creates.end());
  for (pb::Node& node : RouteNodes(t)) {
    const auto names = [&](const pb::Route& route) { return route.node_name() == node.name(); };
    for (const pb::Route& route : creates) {
      if (names(route)) node.add_pod_cidrs(route.destination_cidr());
    }
    if (!node.pod_cidrs().empty() || std::any_of(deletes.begin(), deletes.end(), names)) {
      *request.add_nodes() = node;
    }
  }
  if (t.ok() && !creates.empty()) t.lab().findings().routes_made = true;
  return request;
}

std::vector<pb::Result> ReadChanges(Trial& t, const pb::ChangeRoutesRequest& request,
                                    const Exchange& exchange) {
  std::vector<pb::Result> results(request.deletes_size() + request.creates_size(),
                                  ResultOf(exchange.status));
  const auto response = t.Parse<pb::ChangeRoutesResponse>(exchange);
  if (response.has_value() &&
      t.Expect(response->delete_results_size() == request.deletes_size() &&
                   response->create_results_size() == request.creates_size(),
               absl::StrCat(request.deletes_size(), " delete results and ", request.creates_size(),
                            " create results"))) {
    results.assign(response->delete_results().begin(), response->delete_results().end());
    results.insert(results.end(), response->create_results().begin(),
                   response->create_results().end());
    for (const pb::Result& result : results) t.Note(result);
    if (!request.dry_run()) TrackRoutes(request, *response, t.lab().findings().routed);
  }
  return results;
}

std::vector<pb::Result> ChangeOnce(Trial& t, const pb::ChangeRoutesRequest& request) {
  return ReadChanges(t, request, *t.Send("ChangeRoutes", WithInputs(t, request)));
}

std::vector<pb::Result> SettleRoutes(Trial& t, const pb::ChangeRoutesRequest& request, int bad) {
  std::vector<pb::Result> results(request.deletes_size() + request.creates_size());
  std::vector<int> places(results.size());
  std::iota(places.begin(), places.end(), 0);
  pb::ChangeRoutesRequest rest = request;
  for (Patience patience(t);;) {
    const std::vector<pb::Result> latest = ChangeOnce(t, rest);
    const pb::Result* unsettled = nullptr;
    std::vector<int> again;
    rest.clear_deletes();
    rest.clear_creates();
    for (size_t i = 0; i < places.size(); ++i) {
      const int place = places[i];
      const auto earlier = results[place].changes();
      results[place] = latest[i];
      results[place].mutable_changes()->MergeFrom(earlier);
      const bool planned = request.dry_run() && !IsFailed(latest[i]);
      if (place != bad && (planned || !Patience::MayPass(latest[i]))) continue;
      if (place != bad) unsettled = &latest[i];
      again.push_back(place);
      if (place < request.deletes_size()) {
        *rest.add_deletes() = request.deletes(place);
      } else {
        *rest.add_creates() = request.creates(place - request.deletes_size());
      }
    }
    if (unsettled == nullptr || !patience.Again(*unsettled)) return results;
    places = again;
  }
}

pb::Result ChangeRoutes(Trial& t, const pb::ChangeRoutesRequest& request) {
  pb::Result all;
  for (const pb::Result& result : SettleRoutes(t, request)) {
    t.Expect(IsDone(result) || (request.dry_run() && result.outcome() == pb::OUTCOME_PENDING),
             "a done result for every route");
    all.mutable_changes()->MergeFrom(result.changes());
  }
  return all;
}

Routes GivenRoutes(Trial& t, const Routes& routes) {
  Routes listed = routes;
  t.Prepare([&] {
    ChangeRoutes(t, ChangeRequest(t, {}, routes));
    listed = ExpectRoutes(t, routes);
  });
  return listed;
}

}  // namespace hawser::conformance
