#include "sdk/conformance/steps/clean_up.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sdk/conformance/steps/balancers.h"
#include "sdk/conformance/steps/routes.h"
#include "sdk/conformance/syntax.h"

namespace hawser::conformance {
namespace {

void RemoveRoutes(Trial& t) {
  Routes ours;
  const auto is_listed = [&ours](const std::string& cidr) {
    return std::any_of(ours.begin(), ours.end(), [&](const pb::Route& route) {
      return SameCidr(route.destination_cidr(), cidr);
    });
  };
  // A delete needs the route as it is listed, and the listing may lag.
  const std::set<std::string> routed = std::exchange(t.lab().findings().routed, {});
  t.Eventually([&] {
    ours = ListOurs(t, ListRequest(t));
    return std::all_of(routed.begin(), routed.end(), is_listed);
  });
  // One at a time, since the plugin's limit may be as low as two.
  for (const pb::Route& route : ours) ChangeRoutes(t, ChangeRequest(t, {route}, {}));
  if (!ours.empty()) ExpectRoutes(t, {});
}

}  // namespace

std::vector<std::string> CleanUp(Lab& lab, Scope scope) {
  Findings& findings = lab.findings();
  std::vector<pb::Service> services;
  for (const auto& [uid, service] : findings.services) {
    const bool stays = uid == SharedService(lab).uid() || findings.undeletable.contains(uid);
    if (scope == Scope::kWholeRun || !stays) services.push_back(service);
  }
  if (services.empty() && !findings.routes_made) return {};

  absl::Status ready = lab.Reach();
  if (ready.ok()) ready = lab.Lead();
  std::vector<std::string> left;
  const auto remove = [&](const std::string& what, absl::FunctionRef<void(Trial&)> steps) {
    Trial t(lab, "clean-up", /*interruptible=*/false);
    t.Require(ready, "the plugin to answer");
    if (t.ok()) steps(t);
    if (!t.ok()) left.push_back(absl::StrCat(what, ": ", t.failure()->got));
    return t.ok();
  };
  for (const pb::Service& service : services) {
    const std::string what = absl::StrCat("the load balancer of the Service ", service.namespace_(),
                                          "/", service.name(), ", UID ", service.uid());
    if (remove(what, [&](Trial& t) { Delete(t, service); })) {
      findings.services.erase(service.uid());
    } else {
      findings.undeletable.insert(service.uid());
    }
  }
  if (findings.routes_made) {
    const std::string ranges = absl::StrJoin(lab.fixture().AllRouteCidrs(), ", ");
    findings.routes_made = !remove(absl::StrCat("routes to ", ranges), RemoveRoutes);
  }
  return left;
}

}  // namespace hawser::conformance
