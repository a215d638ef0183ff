#include "plugins/gcp/load_balancers/diff.h"

#include <utility>

#include "absl/strings/match.h"

#include "hawser/base/status.h"
#include "hawser/cloud/paging.h"

namespace hawser::gcp::lb {
namespace {

constexpr size_t kMaxInstancesInCall = 1000;

void DiffMembers(const Goal& goal, const Observed& seen, Plan& plan) {
  if (goal.spec->kind == Kind::kExternal) return EnsurePoolMembers(goal, seen, plan);
  const Link backend =
      Link::Parse(seen[goal.names.Rule()]["backendService"].Text()).value_or(Link());
  if (!seen[backend].exists()) return;
  EnsureBackendService(goal, seen, backend, EnsureGroups(goal, seen, plan), plan);
}

void DiffExternal(const Goal& goal, const Observed& seen, const Frontend& frontend, Plan& plan) {
  const bool new_pool = NeedsNewPool(goal, seen);
  // A pool cannot be deleted under its rule. Otherwise the rule goes last, for the shortest outage.
  const bool rule_first = new_pool && seen[goal.names.OwnBackend(Kind::kExternal)].exists();
  if (rule_first) DeleteRule(goal, seen, frontend, plan);
  if (new_pool) {
    CreatePool(goal, seen, plan);
  } else {
    EnsurePoolMembers(goal, seen, plan);
    EnsurePoolCheck(goal, seen, plan);
  }
  if (!rule_first) DeleteRule(goal, seen, frontend, plan);
}

void DiffInternal(const Goal& goal, const Observed& seen, const Frontend& frontend, Plan& plan) {
  const Link backend = goal.names.BackendFor(*goal.spec);
  const std::vector<Link> groups = EnsureGroups(goal, seen, plan);
  // A backend service must have the protocol of its rule.
  const bool rule_first =
      seen[backend].exists() && seen[backend]["protocol"].Text() != goal.spec->protocol;
  if (rule_first) DeleteRule(goal, seen, frontend, plan);
  EnsureBackendService(goal, seen, backend, groups, plan);
  if (!rule_first) DeleteRule(goal, seen, frontend, plan);
}

absl::Status DiffWanted(const Goal& goal, const Observed& seen, Plan& plan) {
  HAWSER_ASSIGN_OR_RETURN(const Frontend frontend, ChooseFrontend(goal, seen));
  plan.ip = frontend.ip;
  // An early release's pool has no health check, and gets none.
  const bool unchecked =
      goal.spec->kind == Kind::kExternal && !NeedsNewPool(goal, seen) &&
      !NeedsOtherPoolCheck(goal, seen) &&
      seen[goal.names.OwnBackend(Kind::kExternal)]["healthChecks"].Items().empty();
  if (!unchecked) HAWSER_RETURN_IF_ERROR(EnsureSharedFirewall(goal, seen, frontend, plan));
  // The rules follow the address: moved early, they would shut out the one that still serves.
  if (frontend.keeps_ip) HAWSER_RETURN_IF_ERROR(EnsureOwnFirewalls(goal, seen, frontend, plan));
  if (!unchecked) EnsureCheck(goal, seen, plan);
  if (goal.spec->kind == Kind::kInternal) {
    DiffInternal(goal, seen, frontend, plan);
  } else {
    DiffExternal(goal, seen, frontend, plan);
  }
  EnsureRule(goal, seen, frontend, plan);
  if (!frontend.keeps_ip) HAWSER_RETURN_IF_ERROR(EnsureOwnFirewalls(goal, seen, frontend, plan));
  ReleaseAddress(goal, seen, frontend, plan);
  return absl::OkStatus();
}

}  // namespace

void ChangeMembers(const Link& target, const std::string& method, const std::set<Link>& instances,
                   Plan& plan) {
  for (const std::vector<Link>& chunk : cloud::Chunks(instances, kMaxInstancesInCall)) {
    Json entries = Json::array();
    StringSet names;
    for (const Link& link : chunk) {
      entries.push_back(Json::object({{"instance", link.Reference()}}));
      names.insert(link.name);
    }
    const bool adds = absl::StartsWith(method, "add");
    const std::string listed = cloud::FirstFew(names);
    AddWrite(plan, method, target, {{"instances", std::move(entries)}})
        .Field("instances", adds ? "" : listed, adds ? listed : "")
        .InLane(kMemberLane)
        .After(plan.default_lane)
        .operation.shared = target.collection == "instanceGroups";
  }
}

absl::StatusOr<Plan> Diff(const Goal& goal, const Observed& seen) {
  Plan plan;
  if (goal.backends != nullptr) plan.notices = goal.backends->notices;
  if (goal.members_only) {
    DiffMembers(goal, seen, plan);
    return plan;
  }
  if (goal.spec.has_value()) HAWSER_RETURN_IF_ERROR(DiffWanted(goal, seen, plan));
  Sweep(goal, seen, plan);
  return plan;
}

}  // namespace hawser::gcp::lb
