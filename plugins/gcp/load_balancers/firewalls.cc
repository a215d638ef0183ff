// The firewall rules that admit clients and health checks.
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "hawser/base/ip.h"
#include "hawser/base/status.h"
#include "plugins/gcp/load_balancers/diff.h"

namespace hawser::gcp::lb {
namespace {

constexpr int kUsualPriority = 1000;
// At equal priority, a rule that denies wins.
constexpr int kBeforeDenial = 999;
constexpr char kEverywhere[] = "0.0.0.0/0";

struct FirewallRule {
  Link link;
  std::string description;
  // "all" denies; "tcp" and "udp" allow.
  std::string protocol;
  std::set<int> ports;
  StringSet sources;
  // Empty, and zero, leave what the rule has.
  std::string destination;
  int priority = 0;
};

// "80", "8000-8002".
std::vector<std::string> PortRuns(const std::set<int>& ports) {
  std::vector<std::string> runs;
  for (const int first : ports) {
    if (ports.contains(first - 1)) continue;
    int last = first;
    while (ports.contains(last + 1)) ++last;
    runs.push_back(last == first ? absl::StrCat(first) : absl::StrCat(first, "-", last));
  }
  return runs;
}

// The same text for each way to write the same ports.
std::string Traffic(JsonView firewall) {
  std::vector<std::string> entries;
  for (const JsonView entry :
       firewall[firewall["denied"].exists() ? "denied" : "allowed"].Items()) {
    std::set<int> ports;
    for (const std::string& run : entry["ports"].Texts()) {
      const std::pair<std::string, std::string> ends = absl::StrSplit(run, '-');
      int first = 0;
      int last = 0;
      if (!absl::SimpleAtoi(ends.first, &first)) continue;
      if (!absl::SimpleAtoi(ends.second, &last)) last = first;
      for (int port = first; port <= std::min(last, 65535); ++port) ports.insert(port);
    }
    entries.push_back(
        absl::StrCat(entry["IPProtocol"].Text(), ":", absl::StrJoin(PortRuns(ports), ",")));
  }
  return cloud::Listed(entries);
}

std::string Ranges(JsonView list) {
  StringSet ranges;
  for (const std::string& text : list.Texts()) {
    const absl::StatusOr<Cidr> range = Cidr::Parse(text);
    const bool single = range.ok() && range->prefix_length() == 32;
    ranges.insert(!range.ok() ? text : single ? range->first().ToString() : range->ToString());
  }
  return cloud::Listed(ranges);
}

StringSet TargetsOf(JsonView firewall) {
  const std::vector<std::string> tags = firewall["targetTags"].Texts();
  return {tags.begin(), tags.end()};
}

cloud::StringMap Summary(JsonView firewall) {
  if (!firewall.exists()) return {};
  return {{"description", firewall["description"].Text()},
          {"ports", Traffic(firewall)},
          {"sourceRanges", Ranges(firewall["sourceRanges"])},
          {"destinationRanges", Ranges(firewall["destinationRanges"])},
          {"targetTags", cloud::Listed(TargetsOf(firewall))},
          {"priority", absl::StrCat(firewall["priority"].Integer().value_or(kUsualPriority))}};
}

absl::StatusOr<StringSet> ChooseTargets(const Goal& goal, JsonView present, Plan& plan) {
  const Backends& backends = *goal.backends;
  StringSet tags = backends.tags;
  const bool complete = !tags.empty() && backends.untagged.empty();
  const std::string advice =
      (backends.untagged.empty() ? "there is no Node to take a network tag from"
                                 : "these instances have no network tag that starts their name: " +
                                       cloud::FirstFew(backends.untagged)) +
      "; set node-tags in the plugin's config";
  // A rule with no target would apply to every instance of the network.
  if (!present.exists()) {
    if (complete) return tags;
    return absl::FailedPreconditionError("a firewall rule needs targets, but " + advice);
  }
  if (!backends.untagged.empty()) {
    plan.notices.push_back({"NodesNotTagged", "Firewall rules may miss Nodes, since " + advice});
  }
  // The predecessor replaces an internal load balancer's targets, and leaves an external one's.
  if (goal.spec->kind == Kind::kInternal && complete && backends.undecided.empty()) return tags;
  StringSet old = TargetsOf(present);
  if (!old.empty()) old.merge(tags);
  return old;
}

absl::Status EnsureFirewall(const Goal& goal, const Observed& seen, const FirewallRule& rule,
                            bool shared, const char* lane, Plan& plan) {
  const JsonView present = seen[rule.link];
  HAWSER_ASSIGN_OR_RETURN(const StringSet tags, ChooseTargets(goal, present, plan));
  Json entry = {{"IPProtocol", rule.protocol}};
  if (!rule.ports.empty()) entry["ports"] = PortRuns(rule.ports);
  Json body = {{"description", rule.description},
               {"sourceRanges", rule.sources},
               {"targetTags", tags},
               {rule.protocol == "all" ? "denied" : "allowed", Json::array({entry})}};
  if (!rule.destination.empty()) body["destinationRanges"] = Json::array({rule.destination});
  if (rule.priority != 0) body["priority"] = rule.priority;
  if (!present.exists()) body["network"] = goal.cluster.network.Reference();

  Json patched = present.json();
  patched.merge_patch(body);
  const cloud::StringMap before = Summary(present);
  const cloud::StringMap after = Summary(JsonView(patched));
  if (before == after) return absl::OkStatus();
  AddWrite(plan, present.exists() ? "patch" : "insert", rule.link, std::move(body))
      .Fields(before, after)
      .InLane(lane)
      .operation.shared = shared;
  return absl::OkStatus();
}

// A rule that an earlier run made stays in force until the operator asks for its removal.
bool Denies(const Goal& goal, const Observed& seen) {
  const Flags& flags = goal.cluster.flags;
  return goal.spec->kind == Kind::kExternal &&
         (flags.deny_firewall ||
          (!flags.remove_deny_firewall && seen[goal.names.TrafficFirewall("-deny")].exists()));
}

FirewallRule HealthRule(const Goal& goal) {
  return {.link = goal.names.CheckFor(*goal.spec).firewall,
          .protocol = "tcp",
          .ports = {goal.spec->CheckPort()},
          .sources = goal.cluster.flags.health_check_sources};
}

}  // namespace

absl::Status EnsureSharedFirewall(const Goal& goal, const Observed& seen, const Frontend& frontend,
                                  Plan& plan) {
  const Check check = goal.names.CheckFor(*goal.spec);
  if (!check.shared) return absl::OkStatus();
  FirewallRule rule = HealthRule(goal);
  if (goal.spec->kind == Kind::kExternal) {
    rule.description = goal.names.ClusterDescription();
    const bool denies = Denies(goal, seen);
    if (denies) rule.priority = kBeforeDenial;
    // The predecessor's rule names only the address of the Service that came first. That is left as
    // it is until another address comes to depend on it.
    const std::string covered = Ranges(seen[check.firewall]["destinationRanges"]);
    const bool joins = !frontend.keeps_ip ||
                       seen[goal.names.OwnCheck(Kind::kExternal).link].exists() ||
                       (denies && !seen[goal.names.TrafficFirewall("-deny")].exists());
    if (joins && !covered.empty() && covered != frontend.ip) rule.destination = kEverywhere;
  }
  return EnsureFirewall(goal, seen, rule, true, kFirewallLane, plan);
}

absl::Status EnsureOwnFirewalls(const Goal& goal, const Observed& seen, const Frontend& frontend,
                                Plan& plan) {
  const Spec& spec = *goal.spec;
  const char* lane = frontend.keeps_ip ? kFirewallLane : plan.default_lane.c_str();
  const bool external = spec.kind == Kind::kExternal;
  const bool denies = Denies(goal, seen);
  const Link denial = goal.names.TrafficFirewall("-deny");
  if (!denies && seen[denial].exists()) AddWrite(plan, "delete", denial).InLane(lane);

  const std::string description = goal.names.FirewallDescription(frontend.ip);
  const int priority = !external ? 0 : denies ? kBeforeDenial : kUsualPriority;
  std::vector<FirewallRule> rules = {{goal.names.TrafficFirewall(), description,
                                      absl::AsciiStrToLower(spec.protocol), spec.ports,
                                      spec.sources, frontend.ip, priority}};
  if (spec.health_check_node_port != 0) {
    FirewallRule& health = rules.emplace_back(HealthRule(goal));
    const JsonView present = seen[health.link];
    if (external) health.description = description;
    // Early releases made it with no destination.
    if (external && (!present.exists() || present["destinationRanges"].exists())) {
      health.destination = frontend.ip;
    }
    health.priority = priority;
  }
  if (denies) {
    rules.push_back({denial, description, "all", {}, {kEverywhere}, frontend.ip, kUsualPriority});
  }
  const size_t first = plan.steps.size();
  for (const FirewallRule& rule : rules) {
    HAWSER_RETURN_IF_ERROR(EnsureFirewall(goal, seen, rule, false, lane, plan));
  }
  // The denial must not overtake the shared rule that lets health checks past it.
  if (denies && plan.steps.size() > first && plan.steps.back().operation.target == denial) {
    plan.steps.back().After(kFirewallLane);
  }
  return absl::OkStatus();
}

}  // namespace hawser::gcp::lb
