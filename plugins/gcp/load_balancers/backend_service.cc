// An internal load balancer's backend, and the instance groups that all of them share.
#include <utility>

#include "absl/algorithm/container.h"

#include "plugins/gcp/config/syntax.h"
#include "plugins/gcp/load_balancers/diff.h"

namespace hawser::gcp::lb {
namespace {

constexpr size_t kMaxGroupSize = 1000;

// A group holds instances of one subnet: the one that it has, or else the cluster's, or else any.
std::string GroupSubnet(const Goal& goal, const std::string& present,
                        const std::vector<Member>& members) {
  for (const std::string& subnet : {present, goal.home.link.name}) {
    if (absl::c_any_of(members, [&](const Member& each) { return each.subnet == subnet; })) {
      return subnet;
    }
  }
  return members.front().subnet;
}

// Adds to `left_out` those of `members` that cannot be in the group.
void EnsureGroup(const Goal& goal, const Observed& seen, const Link& group,
                 const std::vector<Member>& members, StringSet& left_out, Plan& plan) {
  const std::string old_subnet = NameOf(seen[group]["subnetwork"].Text());
  const std::string subnet = GroupSubnet(goal, old_subnet, members);
  std::set<Link> wanted;
  for (const Member& member : members) {
    if (member.subnet != subnet) {
      left_out.insert(member.link.name);
    } else if (wanted.size() < kMaxGroupSize) {
      wanted.insert(member.link);
    }
  }
  std::set<Link> present;
  if (!seen[group].exists()) {
    AddWrite(plan, "insert", group, Json::object()).operation.shared = true;
  } else {
    for (const std::string& name :
         cloud::Minus(seen.members.at(group.Key()), goal.backends->undecided)) {
      present.insert(goal.cluster.Zonal(group.Place(), "instances", name));
    }
  }
  const std::set<Link> leaving = cloud::Minus(present, wanted);
  const bool moves = !old_subnet.empty() && old_subnet != subnet;
  if (moves) ChangeMembers(group, "removeInstances", leaving, plan);
  ChangeMembers(group, "addInstances", cloud::Minus(wanted, present), plan);
  if (!moves) ChangeMembers(group, "removeInstances", leaving, plan);
}

cloud::StringMap BackendSummary(JsonView service) {
  if (!service.exists()) return {};
  StringSet groups;
  for (const JsonView backend : service["backends"].Items()) {
    groups.insert(KeyOf(backend["group"].Text()));
  }
  StringSet checks;
  for (const std::string& check : service["healthChecks"].Texts()) checks.insert(KeyOf(check));
  cloud::StringMap summary = {{"backends", cloud::Listed(groups)},
                              {"healthChecks", cloud::Listed(checks)}};
  for (const char* key : {"description", "protocol", "sessionAffinity", "loadBalancingScheme"}) {
    summary[key] = service[key].Text();
  }
  return summary;
}

}  // namespace

std::vector<Link> EnsureGroups(const Goal& goal, const Observed& seen, Plan& plan) {
  if (!goal.cluster.config.manage_instance_groups) return seen.groups;
  std::vector<Link> groups;
  StringSet left_out;
  const std::string& home = goal.home.link.name;
  for (auto [zone, members] : goal.backends->zones) {
    std::erase_if(members, [&](const Member& member) {
      return !home.empty() && !member.labelled_subnet.empty() && member.labelled_subnet != home;
    });
    if (members.empty()) continue;
    groups.push_back(goal.names.Group(zone));
    EnsureGroup(goal, seen, groups.back(), members, left_out, plan);
  }
  if (!left_out.empty()) {
    plan.notices.push_back({"NodesLeftOut",
                            "These instances get no traffic, since their zone's instance group is "
                            "in another subnet: " +
                                cloud::FirstFew(left_out)});
  }
  return groups;
}

void EnsureBackendService(const Goal& goal, const Observed& seen, const Link& link,
                          const std::vector<Link>& groups, Plan& plan) {
  const Spec& spec = *goal.spec;
  const JsonView present = seen[link];
  std::map<std::string, Link> missing;
  for (const Link& group : groups) missing[group.Key()] = group;
  Json backends = Json::array();
  for (const JsonView backend : present["backends"].Items()) {
    // An undecided Node may be the last of its zone.
    if (missing.erase(KeyOf(backend["group"].Text())) > 0 || !goal.backends->undecided.empty()) {
      backends.push_back(backend.json());
    }
  }
  for (const auto& [key, group] : missing) {
    backends.push_back(Json::object({{"group", group.Reference()}}));
  }

  // With the fingerprint and the operator's own settings, as read.
  Json body = present.json();
  body["backends"] = std::move(backends);
  if (!goal.members_only) {
    body.update({{"description", spec.share_backend ? "" : goal.names.Description()},
                 {"protocol", spec.protocol},
                 {"sessionAffinity", spec.affinity},
                 {"loadBalancingScheme", "INTERNAL"},
                 {"healthChecks", Json::array({goal.names.CheckFor(spec).link.Reference()})}});
  }
  const cloud::StringMap before = BackendSummary(present);
  const cloud::StringMap after = BackendSummary(JsonView(body));
  if (before == after) return;
  Plan::Step& step = AddWrite(plan, present.exists() ? "update" : "insert", link, std::move(body))
                         .Fields(before, after);
  step.operation.shared = true;
  // A check that the firewall does not yet admit would take every instance out of service.
  if (present.exists() && before.at("healthChecks") != after.at("healthChecks")) {
    step.After(kFirewallLane);
  }
}

}  // namespace hawser::gcp::lb
