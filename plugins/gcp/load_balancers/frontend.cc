// The forwarding rule and its address. The address is reserved only while no rule holds it.
#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

#include "hawser/base/ip.h"
#include "hawser/base/status.h"
#include "plugins/gcp/config/syntax.h"
#include "plugins/gcp/load_balancers/diff.h"

namespace hawser::gcp::lb {
namespace {

constexpr size_t kMaxListedPorts = 5;

std::string TierOf(JsonView resource) {
  const std::string tier = resource["networkTier"].Text();
  return tier.empty() ? "PREMIUM" : tier;
}

std::string SubnetOf(JsonView resource) { return NameOf(resource["subnetwork"].Text()); }

std::string WantedPorts(const Spec& spec) {
  if (spec.kind == Kind::kExternal) {
    return absl::StrCat(*spec.ports.begin(), "-", *spec.ports.rbegin());
  }
  if (spec.ports.size() > kMaxListedPorts) return "all";
  StringSet ports;
  for (const int port : spec.ports) ports.insert(absl::StrCat(port));
  return cloud::Listed(ports);
}

std::string PresentPorts(JsonView rule) {
  if (rule["allPorts"].Bool().value_or(false)) return "all";
  if (const std::string range = rule["portRange"].Text(); !range.empty()) {
    return absl::StrContains(range, '-') ? range : absl::StrCat(range, "-", range);
  }
  const std::vector<std::string> ports = rule["ports"].Texts();
  return cloud::Listed(StringSet(ports.begin(), ports.end()));
}

bool ChangesAccess(const Spec& spec, JsonView rule) {
  return spec.kind == Kind::kInternal &&
         rule["allowGlobalAccess"].Bool().value_or(false) != spec.global_access;
}

Link ChooseSubnet(const Goal& goal, const Observed& seen) {
  if (goal.home.legacy_network) return {};
  if (!goal.spec->subnet.empty()) return goal.cluster.Subnet(goal.spec->subnet);
  if (!goal.home.link.name.empty()) return goal.home.link;
  // Nodes come and go, so their subnet decides only for a new load balancer.
  for (const JsonView holder : {seen[goal.names.Rule()], seen[goal.names.Address()]}) {
    if (!SubnetOf(holder).empty()) return goal.cluster.Subnet(SubnetOf(holder));
  }
  const auto& zones = goal.backends->zones;
  return goal.cluster.Subnet(zones.empty() ? "" : zones.begin()->second.front().subnet);
}

// Whether the address of a rule or a reservation can serve the spec.
bool Fits(const Spec& spec, const Link& subnet, JsonView holder) {
  if (!holder.exists() || KindOf(holder) != spec.kind) return false;
  if (spec.kind == Kind::kExternal) return spec.tier.empty() || spec.tier == TierOf(holder);
  return SubnetOf(holder) == subnet.name || (SubnetOf(holder).empty() && spec.subnet.empty());
}

absl::Status CheckSubnet(const Goal& goal, const Observed& seen, const Link& wanted) {
  if (!seen.subnets.has_value() || wanted.name.empty()) return absl::OkStatus();
  const auto subnet = absl::c_find_if(*seen.subnets, [&](const Json& each) {
    return JsonView(each)["name"].Text() == wanted.name &&
           KeyOf(JsonView(each)["network"].Text()) == goal.cluster.network.Key();
  });
  if (subnet == seen.subnets->end()) {
    return absl::InvalidArgumentError(absl::StrCat(
        goal.spec->subnet.empty() ? ""
                                  : "annotation networking.gke.io/internal-load-balancer-subnet: ",
        "network ", goal.cluster.network.name, " has no subnet ", wanted.name, " in ",
        goal.cluster.region));
  }
  const absl::StatusOr<IpAddress> ip = IpAddress::Parse(goal.spec->requested_ip);
  const absl::StatusOr<Cidr> range = Cidr::Parse(JsonView(*subnet)["ipCidrRange"].Text());
  if (!ip.ok() || !range.ok() || range->Contains(*ip)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("spec.loadBalancerIP: ", ip->ToString(),
                                                 " is outside subnet ", wanted.name, ", ",
                                                 range->ToString()));
}

// Returns what holds the requested address, which for an internal one may be nothing.
absl::StatusOr<JsonView> CheckRequestedIp(const Goal& goal, const Observed& seen,
                                          const Link& subnet) {
  const Spec& spec = *goal.spec;
  const auto refuse = [&](absl::string_view cause) {
    return absl::InvalidArgumentError(
        absl::StrCat("spec.loadBalancerIP: ", spec.requested_ip, " ", cause));
  };
  const JsonView rule = seen[goal.names.Rule()];
  const JsonView reserved = seen.Reservation(spec.requested_ip);
  const JsonView holder =
      !reserved.exists() && rule["IPAddress"].Text() == spec.requested_ip ? rule : reserved;
  if (!holder.exists()) {
    if (spec.kind == Kind::kInternal) return holder;
    return refuse(absl::StrCat("is neither reserved in ", goal.cluster.region,
                               " nor the load balancer's present address"));
  }
  if (KindOf(holder) != spec.kind) {
    return refuse(spec.kind == Kind::kInternal ? "is an external address"
                                               : "is an internal address");
  }
  if (spec.kind == Kind::kInternal) return holder;
  const bool users_own = holder["name"].Text() != goal.names.Address().name;
  if (!Fits(spec, subnet, holder) ||
      (users_own && spec.tier.empty() && TierOf(holder) != "PREMIUM")) {
    return refuse(absl::StrCat("is in the ", TierOf(holder),
                               " tier, which annotation cloud.google.com/network-tier must name"));
  }
  return holder;
}

// A rule that is deleted for the sake of one that the cloud then refuses is an outage.
absl::Status CheckOtherUsers(const Goal& goal, const Observed& seen) {
  const Spec& spec = *goal.spec;
  const JsonView reserved = seen.Reservation(spec.requested_ip);
  const bool may_share =
      spec.kind == Kind::kExternal || reserved["purpose"].Text() == "SHARED_LOADBALANCER_VIP";
  for (const std::string& user : reserved["users"].Texts()) {
    if (KeyOf(user) == goal.names.Rule().Key()) continue;
    const JsonView other = seen[Link::Parse(user).value_or(Link())];
    const std::pair<std::string, std::string> ends = absl::StrSplit(other["portRange"].Text(), '-');
    int first = 0;
    int last = 0;
    const bool overlaps = other["IPProtocol"].Text() == spec.protocol &&
                          absl::SimpleAtoi(ends.first, &first) &&
                          absl::SimpleAtoi(ends.second, &last) && first <= *spec.ports.rbegin() &&
                          *spec.ports.begin() <= last;
    if (may_share && other.exists() && !overlaps) continue;
    return absl::InvalidArgumentError(absl::StrCat("spec.loadBalancerIP: ", spec.requested_ip,
                                                   " is in use by ", KeyOf(user),
                                                   overlaps ? ", on the same ports" : ""));
  }
  return absl::OkStatus();
}

Json RuleBody(const Goal& goal, const Frontend& frontend) {
  const Spec& spec = *goal.spec;
  Json body = {{"description", goal.names.Description()}, {"IPProtocol", spec.protocol}};
  if (frontend.ip != kNewAddress) body["IPAddress"] = frontend.ip;
  const std::string backend = goal.names.BackendFor(spec).Reference();
  if (spec.kind == Kind::kExternal) {
    body.update(
        {{"portRange", WantedPorts(spec)}, {"target", backend}, {"networkTier", frontend.tier}});
    return body;
  }
  body.update({{"loadBalancingScheme", "INTERNAL"},
               {"backendService", backend},
               {"network", goal.cluster.network.Reference()}});
  if (!frontend.subnet.name.empty()) body["subnetwork"] = frontend.subnet.Reference();
  if (spec.global_access) body["allowGlobalAccess"] = true;
  if (spec.ports.size() > kMaxListedPorts) {
    body["allPorts"] = true;
  } else {
    for (const int port : spec.ports) body["ports"].push_back(absl::StrCat(port));
  }
  return body;
}

}  // namespace

absl::StatusOr<Frontend> ChooseFrontend(const Goal& goal, const Observed& seen) {
  const Spec& spec = *goal.spec;
  const JsonView rule = seen[goal.names.Rule()];
  Frontend frontend = {.ip = spec.requested_ip};
  if (spec.kind == Kind::kInternal) frontend.subnet = ChooseSubnet(goal, seen);
  HAWSER_RETURN_IF_ERROR(CheckSubnet(goal, seen, frontend.subnet));

  JsonView holder;
  if (!spec.requested_ip.empty()) {
    HAWSER_ASSIGN_OR_RETURN(holder, CheckRequestedIp(goal, seen, frontend.subnet));
  } else {
    // The last is for a run that stopped with the rule deleted, and the address the user's own.
    const JsonView published = seen.Reservation(spec.published_ip);
    for (const JsonView each : {rule, seen[goal.names.Address()],
                                published["users"].Items().empty() ? published : JsonView()}) {
      if (!holder.exists() && Fits(spec, frontend.subnet, each)) holder = each;
    }
    frontend.ip =
        holder.exists() ? holder["IPAddress"].Text() + holder["address"].Text() : kNewAddress;
  }
  frontend.tier = spec.tier.empty() ? TierOf(holder) : spec.tier;
  frontend.keeps_ip = Fits(spec, frontend.subnet, rule) && rule["IPAddress"].Text() == frontend.ip;
  const bool new_backend = spec.kind == Kind::kExternal ? NeedsNewPool(goal, seen)
                                                        : KeyOf(rule["backendService"].Text()) !=
                                                              goal.names.BackendFor(spec).Key();
  frontend.create =
      !frontend.keeps_ip || new_backend || rule["IPProtocol"].Text() != spec.protocol ||
      PresentPorts(rule) != WantedPorts(spec) || (ChangesAccess(spec, rule) && !goal.in_place);
  if (frontend.create) HAWSER_RETURN_IF_ERROR(CheckOtherUsers(goal, seen));
  return frontend;
}

void DeleteRule(const Goal& goal, const Observed& seen, const Frontend& frontend, Plan& plan) {
  const JsonView rule = seen[goal.names.Rule()];
  if (!frontend.create || !rule.exists()) return;
  // An address that is being given up is held too, so that a change which fails can be undone.
  const std::string ip = rule["IPAddress"].Text();
  const JsonView held = seen[goal.names.Address()];
  const bool internal = KindOf(rule) == Kind::kInternal;
  if (!seen.Reservation(ip).exists() && held["address"].Text() != frontend.ip &&
      held["address"].Text() != ip && !(internal && SubnetOf(rule).empty())) {
    if (held.exists()) AddWrite(plan, "delete", goal.names.Address()).After(kFirewallLane);
    Json body = {{"description", goal.names.HoldDescription()}, {"address", ip}};
    if (internal) {
      body.update({{"addressType", "INTERNAL"}, {"subnetwork", rule["subnetwork"].Text()}});
    } else {
      body["networkTier"] = TierOf(rule);
    }
    AddWrite(plan, "insert", goal.names.Address(), std::move(body))
        .Field("address", "", ip)
        .After(kFirewallLane);
  }
  Plan::Step& step = AddWrite(plan, "delete", goal.names.Rule())
                         .Field("IPAddress", ip, frontend.ip)
                         .Field("IPProtocol", rule["IPProtocol"].Text(), goal.spec->protocol)
                         .Field("ports", PresentPorts(rule), WantedPorts(*goal.spec))
                         .InterruptsTraffic()
                         .After(kFirewallLane);
  if (frontend.ip != ip) step.ChangesAddress();
  step.operation.shared =
      internal && NameOf(rule["backendService"].Text()) != goal.names.Rule().name;
}

void EnsureRule(const Goal& goal, const Observed& seen, const Frontend& frontend, Plan& plan) {
  const Spec& spec = *goal.spec;
  const JsonView rule = seen[goal.names.Rule()];
  if (frontend.create) {
    Plan::Step& step = AddWrite(plan, "insert", goal.names.Rule(), RuleBody(goal, frontend))
                           .Field("IPAddress", "", frontend.ip)
                           .Field("ports", "", spec.protocol + " " + WantedPorts(spec));
    if (!spec.published_ip.empty() && spec.published_ip != frontend.ip) step.ChangesAddress();
    step.operation.shared = spec.share_backend;
  } else if (ChangesAccess(spec, rule)) {
    const auto text = [](bool value) { return value ? "true" : "false"; };
    AddWrite(
        plan, "patch", goal.names.Rule(),
        {{"allowGlobalAccess", spec.global_access}, {"fingerprint", rule["fingerprint"].Text()}})
        .Field("allowGlobalAccess", text(!spec.global_access), text(spec.global_access))
        .operation.in_place = true;
  }
}

void ReleaseAddress(const Goal& goal, const Observed& seen, const Frontend& frontend, Plan& plan) {
  const JsonView held = seen[goal.names.Address()];
  const bool ours = held["description"].Text() == goal.names.HoldDescription() ||
                    absl::c_any_of(plan.steps, [&](const Plan::Step& step) {
                      return step.operation.target == goal.names.Address();
                    });
  // One that the predecessor left behind does no harm, and the user may have come to rely on it.
  const bool spent =
      held.exists() && frontend.create && held["address"].Text() != goal.spec->requested_ip;
  if (ours || spent) AddWrite(plan, "delete", goal.names.Address());
}

}  // namespace hawser::gcp::lb
