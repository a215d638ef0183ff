// Dry runs write nothing, and predict the real run.

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/steps/balancers.h"
#include "sdk/conformance/steps/cloud.h"
#include "sdk/conformance/steps/routes.h"

namespace hawser::conformance {
namespace {

template <typename Request>
Request AsDryRun(Request request) {
  request.set_dry_run(true);
  return request;
}

pb::Result PlanEnsure(Trial& t, const pb::EnsureLoadBalancersRequest& request) {
  pb::EnsureLoadBalancersRequest dry = AsDryRun(request);
  return Ensure(t, dry).result();
}

// As a set: a step that is pending may be listed in several tries, and the cloud chooses names.
std::string KindsOfChange(const pb::Result& result) {
  std::set<std::string> kinds;
  for (const pb::Change& change : result.changes()) {
    kinds.insert(absl::StrCat(pb::ChangeAction_Name(change.action()), " ", change.kind()));
  }
  return kinds.empty() ? "no change" : absl::StrJoin(kinds, ", ");
}

void ExpectPredicted(Trial& t, const pb::Result& planned, const pb::Result& real) {
  t.Expect(KindsOfChange(real) == KindsOfChange(planned),
           absl::StrCat("what the dry run listed: ", KindsOfChange(planned)), KindsOfChange(real));
  t.Expect(!real.changes().empty(), "a list of changes, since there was work to do");
}

constexpr absl::string_view kOnlyDryRun = "since it was a dry run";

void DryCreate(Trial& t) {
  const auto request = EnsureRequest(t, {OwnService(t)});
  const Resources before = ListResources(t);
  PlanEnsure(t, request);
  ExpectResources(t, before, kOnlyDryRun);
  ExpectNothingLeft(t, OwnService(t));
}

void DryUpdate(Trial& t) {
  const auto shared = SharedBalancer(t);
  const Resources before = ListResources(t);
  auto changed = shared;
  AddPort(ServiceIn(changed), "TCP");
  PlanEnsure(t, changed);
  ExpectResources(t, before, kOnlyDryRun);
  ExpectSettled(t, shared);
}

void DryDelete(Trial& t) {
  auto shared = SharedBalancer(t);
  const Resources before = ListResources(t);
  Delete(t, AsDryRun(DeleteRequest(t, ServiceIn(shared))));
  ExpectResources(t, before, kOnlyDryRun);
  ExpectExists(t, ServiceIn(shared));
  ExpectSettled(t, shared);
}

void DryRoutes(Trial& t) {
  const Routes old = GivenRoutes(t, {NewRoute(t, 0)});
  const Resources before = ListResources(t);
  ChangeRoutes(t, AsDryRun(ChangeRequest(t, old, {NewRoute(t, 1)})));
  ExpectResources(t, before, kOnlyDryRun);
  ExpectRoutes(t, old);
}

void PredictsCreateAndDelete(Trial& t) {
  auto request = EnsureRequest(t, {OwnService(t)});
  const pb::Result create = PlanEnsure(t, request);
  ExpectPredicted(t, create, Ensure(t, request).result());
  const pb::Result remove = Delete(t, AsDryRun(DeleteRequest(t, ServiceIn(request))));
  ExpectPredicted(t, remove, Delete(t, ServiceIn(request)));
}

void PredictsUpdate(Trial& t) {
  auto request = SharedBalancer(t);
  AddPort(ServiceIn(request), "TCP");
  const pb::Result planned = PlanEnsure(t, request);
  ExpectPredicted(t, planned, Ensure(t, request).result());
}

void PredictsNothing(Trial& t) {
  t.Expect(PlanEnsure(t, SharedBalancer(t)).changes().empty(),
           "no change, since the last ensure was done");
}

void PredictsRoutes(Trial& t) {
  const auto create = ChangeRequest(t, {}, {NewRoute(t, 0)});
  const pb::Result planned_create = ChangeRoutes(t, AsDryRun(create));
  ExpectPredicted(t, planned_create, ChangeRoutes(t, create));
  const auto remove = ChangeRequest(t, ExpectRoutes(t, {NewRoute(t, 0)}), {});
  const pb::Result planned_delete = ChangeRoutes(t, AsDryRun(remove));
  ExpectPredicted(t, planned_delete, ChangeRoutes(t, remove));
}

}  // namespace

Cases DryRunCases() {
  return {
      {"dry-run.create", "8.1", DryCreate, kDryRun | kBalancers, 1},
      {"dry-run.update", "8.1", DryUpdate, kDryRun | kBalancers},
      {"dry-run.delete", "8.1", DryDelete, kDryRun | kBalancers},
      {"dry-run.routes", "8.1", DryRoutes, kDryRun | kRoutes},
      {"dry-run.predicts-life", "8.2", PredictsCreateAndDelete, kDryRun | kBalancers, 1},
      {"dry-run.predicts-update", "8.2", PredictsUpdate, kDryRun | kBalancers},
      {"dry-run.predicts-nothing", "8.2", PredictsNothing, kDryRun | kBalancers},
      {"dry-run.predicts-routes", "8.2", PredictsRoutes, kDryRun | kRoutes},
  };
}

}  // namespace hawser::conformance
