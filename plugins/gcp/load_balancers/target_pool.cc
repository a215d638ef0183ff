// An external load balancer's backend.
#include <utility>

#include "plugins/gcp/config/syntax.h"
#include "plugins/gcp/load_balancers/diff.h"

namespace hawser::gcp::lb {
namespace {

constexpr size_t kMaxInstancesAtCreation = 200;

std::set<Link> WantedInstances(const Goal& goal) {
  std::set<Link> links;
  for (const auto& [zone, members] : goal.backends->zones) {
    for (const Member& member : members) links.insert(member.link);
  }
  return links;
}

std::string PoolCheck(const Goal& goal, const Observed& seen) {
  const std::vector<std::string> checks =
      seen[goal.names.OwnBackend(Kind::kExternal)]["healthChecks"].Texts();
  return checks.empty() ? "" : checks.front();
}

Json CheckList(const std::string& link) {
  return {{"healthChecks", Json::array({Json::object({{"healthCheck", link}})})}};
}

}  // namespace

bool NeedsOtherPoolCheck(const Goal& goal, const Observed& seen) {
  const Check wanted = goal.names.CheckFor(*goal.spec);
  const Link own = goal.names.OwnCheck(Kind::kExternal).link;
  const std::string present = KeyOf(PoolCheck(goal, seen));
  if (!wanted.shared) return present != own.Key();
  // A pool with no check is an early release's, or else one whose own check has just come off.
  return present == own.Key() || (present.empty() && seen[own].exists());
}

bool NeedsNewPool(const Goal& goal, const Observed& seen) {
  const JsonView pool = seen[goal.names.OwnBackend(Kind::kExternal)];
  const std::string affinity = pool["sessionAffinity"].Text();
  return !pool.exists() || (!affinity.empty() && affinity != goal.spec->affinity) ||
         (!goal.in_place && NeedsOtherPoolCheck(goal, seen));
}

void CreatePool(const Goal& goal, const Observed& seen, Plan& plan) {
  const Link pool = goal.names.OwnBackend(Kind::kExternal);
  const Check check = goal.names.CheckFor(*goal.spec);
  if (seen[pool].exists()) {
    AddWrite(plan, "delete", pool)
        .Field("sessionAffinity", seen[pool]["sessionAffinity"].Text(), goal.spec->affinity)
        .operation.shared = NameOf(PoolCheck(goal, seen)) != pool.name;
  }
  std::set<Link> later = WantedInstances(goal);
  Json instances = Json::array();
  while (!later.empty() && instances.size() < kMaxInstancesAtCreation) {
    instances.push_back(later.extract(later.begin()).value().Reference());
  }
  AddWrite(plan, "insert", pool,
           {{"description", goal.names.Description()},
            {"instances", instances},
            {"sessionAffinity", goal.spec->affinity},
            {"healthChecks", Json::array({check.link.Reference()})}})
      .Field("instances", "", instances.size())
      .operation.shared = check.shared;
  ChangeMembers(pool, "addInstance", later, plan);
}

void EnsurePoolCheck(const Goal& goal, const Observed& seen, Plan& plan) {
  if (!NeedsOtherPoolCheck(goal, seen)) return;
  const Link pool = goal.names.OwnBackend(Kind::kExternal);
  const auto swap = [&](const char* method, const std::string& from, const std::string& to) {
    Action& action = AddWrite(plan, method, pool, CheckList(from + to))
                         .Field("healthCheck", NameOf(from), NameOf(to))
                         .After(kFirewallLane)
                         .operation;
    action.shared = true;
    action.in_place = true;
  };
  // A pool takes one check. With none, all its instances count as healthy.
  if (const std::string old = PoolCheck(goal, seen); !old.empty())
    swap("removeHealthCheck", old, "");
  swap("addHealthCheck", "", goal.names.CheckFor(*goal.spec).link.Reference());
}

void EnsurePoolMembers(const Goal& goal, const Observed& seen, Plan& plan) {
  const Link pool = goal.names.OwnBackend(Kind::kExternal);
  if (!seen[pool].exists()) return;
  const std::set<Link> wanted = WantedInstances(goal);
  std::set<Link> present;
  for (const std::string& text : seen[pool]["instances"].Texts()) {
    const Link link = Link::Parse(text).value_or(Link());
    if (!link.name.empty() && !goal.backends->undecided.contains(link.name)) {
      present.insert(goal.cluster.Zonal(link.Place(), "instances", link.name));
    }
  }
  ChangeMembers(pool, "addInstance", cloud::Minus(wanted, present), plan);
  ChangeMembers(pool, "removeInstance", cloud::Minus(present, wanted), plan);
}

}  // namespace hawser::gcp::lb
