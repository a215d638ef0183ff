#include "plugins/gcp/load_balancers/observe.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"

#include "hawser/base/status.h"
#include "plugins/gcp/config/syntax.h"

namespace hawser::gcp::lb {
namespace {

class Observer {
 public:
  Observer(const sdk::CallContext& context, const Goal& goal)
      : context_(context), goal_(goal), names_(goal.names), compute_(goal.cluster.compute) {}

  absl::StatusOr<Observed> Run() && {
    HAWSER_RETURN_IF_ERROR(Read({names_.Rule(), names_.Address(), names_.TrafficFirewall()}));
    for (const Kind kind : goal_.kinds) {
      const Check own = names_.OwnCheck(kind);
      const Link other =
          kind == Kind::kInternal ? names_.OldFirewall() : names_.TrafficFirewall("-deny");
      HAWSER_RETURN_IF_ERROR(Read({names_.OwnBackend(kind), own.link, own.firewall, other}));
      if (goal_.own_only) continue;
      const Check shared = names_.SharedCheck(kind);
      HAWSER_RETURN_IF_ERROR(Read({shared.link, shared.firewall}));
      HAWSER_RETURN_IF_ERROR(kind == Kind::kInternal ? ReadSharedInternal() : ReadPools());
    }
    if (goal_.spec.has_value()) HAWSER_RETURN_IF_ERROR(ReadAddresses(*goal_.spec));
    return std::move(seen_);
  }

 private:
  absl::Status Read(const std::vector<Link>& links) {
    for (const Link& link : links) {
      if (!asked_.insert(link.Key()).second) continue;
      HAWSER_ASSIGN_OR_RETURN(Json found, compute_.Get(context_, link));
      if (!found.is_null()) seen_.resources[link.Key()] = std::move(found);
    }
    return absl::OkStatus();
  }

  absl::Status ReadUsers(const std::string& collection, const std::string& fields) {
    Link user = goal_.cluster.Regional(collection);
    const absl::StatusOr<std::vector<Json>> items =
        compute_.List(context_, user, {.fields = "name," + fields});
    if (absl::IsPermissionDenied(items.status())) {
      seen_.users_known = false;
      return absl::OkStatus();
    }
    HAWSER_RETURN_IF_ERROR(items.status());
    const std::vector<Link> shared = names_.SharedBackends();
    for (const Json& json : *items) {
      const JsonView item(json);
      user.name = item["name"].Text();
      std::vector<std::string> used = item["healthChecks"].Texts();
      used.push_back(item["backendService"].Text());
      for (const JsonView backend : item["backends"].Items())
        used.push_back(backend["group"].Text());
      for (const std::string& link : used) seen_.users[KeyOf(link)].insert(user.Key());
      if (absl::c_linear_search(shared, user) && !asked_.contains(user.Key())) {
        seen_.resources[user.Key()] = json;
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadPools() {
    const bool needed = !goal_.Removes(Kind::kExternal) && goal_.spec->health_check_node_port == 0;
    if (needed || !seen_[names_.SharedCheck(Kind::kExternal).link].exists())
      return absl::OkStatus();
    return ReadUsers("targetPools", "healthChecks");
  }

  absl::Status ReadSharedInternal() {
    const bool removing = goal_.Removes(Kind::kInternal);
    const Link wanted = removing ? Link() : names_.BackendFor(*goal_.spec);
    const std::string present = KeyOf(seen_[names_.Rule()]["backendService"].Text());
    const std::vector<Link> shared = names_.SharedBackends();
    for (const Link& link : shared) {
      if (link == wanted || link.Key() == present) HAWSER_RETURN_IF_ERROR(Read({link}));
    }
    HAWSER_RETURN_IF_ERROR(ReadUsers("backendServices", "healthChecks,backends"));
    if (removing && !seen_.users_known) HAWSER_RETURN_IF_ERROR(Read(shared));
    if (absl::c_any_of(shared,
                       [&](const Link& link) { return link != wanted && seen_[link].exists(); })) {
      HAWSER_RETURN_IF_ERROR(ReadUsers("forwardingRules", "backendService"));
    }
    if (!removing) {
      for (const auto& [zone, members] : goal_.backends->zones) {
        HAWSER_RETURN_IF_ERROR(goal_.cluster.config.manage_instance_groups ? ReadGroup(zone, true)
                                                                           : ListGroups(zone));
      }
    } else if (goal_.cluster.config.manage_instance_groups) {
      HAWSER_ASSIGN_OR_RETURN(const auto zones, goal_.cluster.RegionZones(context_));
      for (const std::string& zone : zones) HAWSER_RETURN_IF_ERROR(ReadGroup(zone, false));
    }
    return absl::OkStatus();
  }

  absl::Status ReadGroup(const std::string& zone, bool with_members) {
    const Link group = names_.Group(zone);
    HAWSER_RETURN_IF_ERROR(Read({group}));
    if (!seen_[group].exists()) return absl::OkStatus();
    seen_.groups.push_back(group);
    if (!with_members) return absl::OkStatus();
    HAWSER_ASSIGN_OR_RETURN(
        const std::vector<Json> items,
        compute_.ListMembers(context_, group, "listInstances", {{"instanceState", "ALL"}}));
    StringSet& members = seen_.members[group.Key()];
    for (const Json& item : items) members.insert(NameOf(JsonView(item)["instance"].Text()));
    return absl::OkStatus();
  }

  absl::Status ListGroups(const std::string& zone) {
    Link group = names_.Group(zone);
    const std::string prefix = group.name;
    HAWSER_ASSIGN_OR_RETURN(const std::vector<Json> items,
                            compute_.List(context_, group, {"name eq " + prefix + ".*", "name"}));
    for (const Json& item : items) {
      group.name = JsonView(item)["name"].Text();
      if (absl::StartsWith(group.name, prefix)) seen_.groups.push_back(group);
    }
    return absl::OkStatus();
  }

  absl::Status ReadAddresses(const Spec& spec) {
    const JsonView rule = seen_[names_.Rule()];
    const std::string present = rule["IPAddress"].Text();
    for (const std::string& ip :
         StringSet{spec.requested_ip, rule.exists() ? present : spec.published_ip}) {
      if (ip.empty()) continue;
      HAWSER_ASSIGN_OR_RETURN(const std::vector<Json> items,
                              compute_.List(context_, names_.Address(), {"address eq " + ip}));
      for (const Json& item : items) {
        // Other networks may use the same private address.
        const std::string subnet = KeyOf(JsonView(item)["subnetwork"].Text());
        if (ip == present && !subnet.empty() && rule["subnetwork"].exists() &&
            subnet != KeyOf(rule["subnetwork"].Text())) {
          continue;
        }
        seen_.reservations.push_back(item);
      }
    }
    for (const std::string& user : seen_.Reservation(spec.requested_ip)["users"].Texts()) {
      const Link other = goal_.cluster.Regional("forwardingRules", NameOf(user));
      if (KeyOf(user) == other.Key()) HAWSER_RETURN_IF_ERROR(Read({other}));
    }
    const bool moves = (!spec.subnet.empty() && spec.subnet != NameOf(rule["subnetwork"].Text())) ||
                       (!spec.requested_ip.empty() && spec.requested_ip != present);
    if (spec.kind != Kind::kInternal || goal_.home.legacy_network || !moves)
      return absl::OkStatus();
    absl::StatusOr<std::vector<Json>> subnets = compute_.List(context_, goal_.cluster.Subnet(""));
    if (absl::IsPermissionDenied(subnets.status())) return absl::OkStatus();
    HAWSER_ASSIGN_OR_RETURN(seen_.subnets, std::move(subnets));
    return absl::OkStatus();
  }

  const sdk::CallContext& context_;
  const Goal& goal_;
  const Names& names_;
  const Compute& compute_;
  StringSet asked_;
  Observed seen_;
};

}  // namespace

JsonView Observed::operator[](const Link& link) const {
  const auto found = resources.find(link.Key());
  return found == resources.end() ? JsonView() : JsonView(found->second);
}

JsonView Observed::Reservation(const std::string& ip) const {
  for (const Json& address : reservations) {
    if (JsonView(address)["address"].Text() == ip) return JsonView(address);
  }
  return {};
}

absl::StatusOr<Observed> Observe(const sdk::CallContext& context, const Goal& goal) {
  return Observer(context, goal).Run();
}

}  // namespace hawser::gcp::lb
