#include "plugins/openstack/routes/routes.h"

#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/ip.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/change_plan.h"
#include "hawser/cloud/node.h"
#include "plugins/openstack/api/names.h"

namespace hawser::openstack::routes {
namespace {

constexpr char kPairs[] = "allowed_address_pairs";

// Both are canonical.
struct Hop {
  std::string destination;
  std::string next_hop;
  auto operator<=>(const Hop&) const = default;
};

Hop HopOf(JsonView route) {
  return {Canonical(route["destination"].Text()), Canonical(route["nexthop"].Text())};
}

struct HopPort {
  std::string id;
  bool needs_pairs = false;
  cloud::StringSet pairs;
};

// The router, as it was read and as this call has changed it since.
class Table {
 public:
  explicit Table(Client& client) : client_(client), router_(client.config().router_id) {}

  absl::Status Read(const sdk::CallContext& context) {
    HAWSER_ASSIGN_OR_RETURN(atomic_, client_.NeutronHas(context, "extraroute-atomic"));
    HAWSER_ASSIGN_OR_RETURN(const bool plain, client_.NeutronHas(context, "extraroute"));
    HAWSER_ASSIGN_OR_RETURN(const bool pairs, client_.NeutronHas(context, "allowed-address-pairs"));
    if (!atomic_ && !plain) {
      return absl::FailedPreconditionError(
          "Neutron lacks the extension extraroute; remove router-id from the config");
    }
    HAWSER_ASSIGN_OR_RETURN(const Item router, client_.Get(context, Routers(), router_));
    HAWSER_ASSIGN_OR_RETURN(const auto routes, JsonView(router.json).RequiredItems("routes"));
    for (const JsonView route : routes) hops_.insert(HopOf(route));

    HAWSER_ASSIGN_OR_RETURN(const auto own,
                            client_.ListBy(context, Ports(), "device_id", {router_}));
    cloud::StringSet networks;
    for (const Item& port : own) {
      if (port["device_owner"].Text() == "network:router_gateway") continue;
      networks.insert(port["network_id"].Text());
    }
    http::Query fields;
    for (const char* name : {"id", "network_id", "fixed_ips", "port_security_enabled"}) {
      fields.emplace_back("fields", name);
    }
    if (pairs) fields.emplace_back("fields", kPairs);
    HAWSER_ASSIGN_OR_RETURN(const auto ports,
                            client_.ListBy(context, Ports(), "network_id", networks, fields));
    for (const Item& port : ports) {
      HopPort entry = {port.id(), pairs && port["port_security_enabled"].Bool().value_or(false)};
      for (const JsonView pair : port[kPairs].Items()) {
        entry.pairs.insert(Canonical(pair["ip_address"].Text()));
      }
      for (const JsonView ip : port["fixed_ips"].Items()) {
        ports_[Canonical(ip["ip_address"].Text())] = entry;
      }
    }
    return absl::OkStatus();
  }

  [[nodiscard]] const std::set<Hop>& hops() const { return hops_; }
  [[nodiscard]] bool HasPort(const Hop& hop) const { return ports_.contains(hop.next_hop); }
  [[nodiscard]] bool LacksPair(const Hop& hop) const {
    return HasPort(hop) && ports_.at(hop.next_hop).needs_pairs && !HasPair(hop);
  }

  // The pair goes first both ways. A route is then never without it for long, and one that is half
  // deleted is still listed.
  absl::Status Add(sdk::CallContext& context, const Hop& hop) {
    if (!HasPort(hop) && !hops_.contains(hop)) {
      return absl::FailedPreconditionError(absl::StrCat(
          "no port on the networks of the router ", router_, " has the address ", hop.next_hop));
    }
    cloud::ChangePlan plan;
    if (LacksPair(hop)) {
      plan.Create("AllowedAddressPair", hop.destination,
                  [&] { return SetPair(context, hop, true); })
          .Field("port", "", ports_.at(hop.next_hop).id);
    }
    if (!hops_.contains(hop)) {
      plan.Create("Route", hop.destination, [&] { return SetRoute(context, hop, true); })
          .Field("nexthop", "", hop.next_hop);
    }
    HAWSER_RETURN_IF_ERROR(plan.Apply(context));
    hops_.insert(hop);
    return absl::OkStatus();
  }

  absl::Status Remove(sdk::CallContext& context, const Hop& hop) {
    if (!hops_.contains(hop)) return absl::OkStatus();
    cloud::ChangePlan plan;
    if (HasPair(hop)) {
      plan.Delete("AllowedAddressPair", hop.destination,
                  [&] { return SetPair(context, hop, false); })
          .Field("port", ports_.at(hop.next_hop).id, "");
    }
    plan.Delete("Route", hop.destination, [&] { return SetRoute(context, hop, false); })
        .Field("nexthop", hop.next_hop, "");
    HAWSER_RETURN_IF_ERROR(plan.Apply(context));
    hops_.erase(hop);
    if (HasPort(hop)) ports_.at(hop.next_hop).pairs.erase(hop.destination);
    // Routes carry no owner, so each deletion is shown.
    if (!context.dry_run()) {
      context.AddEvent("DeletedRoute",
                       absl::StrCat("Deleted the route to ", hop.destination, " through ",
                                    hop.next_hop, " from the router ", router_));
    }
    return absl::OkStatus();
  }

 private:
  [[nodiscard]] bool HasPair(const Hop& hop) const {
    return HasPort(hop) && ports_.at(hop.next_hop).pairs.contains(hop.destination);
  }

  absl::Status SetPair(const sdk::CallContext& context, const Hop& hop, bool present) {
    const auto edit = [&](Json::array_t& pairs) {
      std::erase_if(pairs, [&](const Json& pair) {
        return Canonical(JsonView(pair)["ip_address"].Text()) == hop.destination;
      });
      if (present) pairs.push_back({{"ip_address", hop.destination}});
    };
    return client_.EditList(context, Ports(), ports_.at(hop.next_hop).id, kPairs, edit);
  }

  absl::Status SetRoute(const sdk::CallContext& context, const Hop& hop, bool present) {
    const Json route = {{"destination", hop.destination}, {"nexthop", hop.next_hop}};
    if (!atomic_) {
      return client_.EditList(context, Routers(), router_, "routes", [&](Json::array_t& routes) {
        std::erase_if(routes, [&](const Json& each) { return HopOf(JsonView(each)) == hop; });
        if (present) routes.push_back(route);
      });
    }
    const char* action = present ? "add_extraroutes" : "remove_extraroutes";
    return client_
        .Send(context, Routers(),
              {.operation = action,
               .method = "PUT",
               .url = absl::StrCat("/", http::EscapeSegment(router_), "/", action),
               .body = {{"router", {{"routes", Json::array({route})}}}},
               .effect = cloud::Effect::kIdempotentWrite})
        .status();
  }

  Client& client_;
  const std::string router_;
  bool atomic_ = false;
  std::set<Hop> hops_;
  // By address.
  std::map<std::string, HopPort> ports_;
};

absl::StatusOr<Hop> HopThroughNode(const pb::Route& route, const pb::ChangeRoutesRequest& request) {
  HAWSER_ASSIGN_OR_RETURN(const Cidr destination, Cidr::Parse(route.destination_cidr()));
  for (const pb::Node& node : request.nodes()) {
    if (node.name() != route.node_name()) continue;
    const std::string address =
        cloud::FirstAddress(node, pb::NODE_ADDRESS_TYPE_INTERNAL_IP, destination.is_v4());
    if (!address.empty()) return Hop{destination.ToString(), address};
  }
  return absl::FailedPreconditionError(
      absl::StrCat("the Node ", QuotedExcerpt(route.node_name()), " has no internal ",
                   destination.is_v4() ? "IPv4" : "IPv6", " address"));
}

// By the next hop that was listed: the Node may have another address by now.
absl::StatusOr<Hop> ListedHop(const pb::Route& route, const pb::ChangeRoutesRequest& request) {
  if (route.next_hop_addresses().empty()) return HopThroughNode(route, request);
  return Hop{Canonical(route.destination_cidr()), Canonical(route.next_hop_addresses(0))};
}

}  // namespace

absl::Status List(Client& client, const sdk::CallContext& context,
                  const pb::ListRoutesRequest& request, pb::ListRoutesResponse& response) {
  Table table(client);
  HAWSER_RETURN_IF_ERROR(table.Read(context));
  std::multimap<std::string, const pb::Node*> holders;
  for (const pb::Node& node : request.nodes()) {
    for (const pb::NodeAddress& each : node.addresses())
      holders.emplace(Canonical(each.address()), &node);
  }
  for (const Hop& hop : table.hops()) {
    // A Node that is gone may still show the address that its successor has now.
    const pb::Node* target = nullptr;
    bool own_range = false;
    for (auto [each, end] = holders.equal_range(hop.next_hop); each != end && !own_range; ++each) {
      target = each->second;
      own_range = absl::c_any_of(target->pod_cidrs(), [&](const std::string& range) {
        return Canonical(range) == hop.destination;
      });
    }
    if (own_range && table.LacksPair(hop)) continue;
    pb::Route& route = *response.add_routes();
    route.set_name(absl::StrCat(hop.destination, " via ", hop.next_hop));
    route.set_destination_cidr(hop.destination);
    route.add_next_hop_addresses(hop.next_hop);
    if (target != nullptr) route.set_node_name(target->name());
    route.set_blackhole(target == nullptr && !table.HasPort(hop));
  }
  return absl::OkStatus();
}

absl::Status Change(Client& client, const sdk::CallContext& context,
                    const pb::ChangeRoutesRequest& request, pb::ChangeRoutesResponse& response) {
  Table table(client);
  HAWSER_RETURN_IF_ERROR(table.Read(context));
  cloud::StringSet still_routed;
  for (const pb::Route& route : request.deletes()) {
    const auto remove = [&](sdk::CallContext& item) -> absl::Status {
      HAWSER_ASSIGN_OR_RETURN(const Hop hop, ListedHop(route, request));
      return table.Remove(item, hop);
    };
    pb::Result& result = *response.add_delete_results();
    result = context.RunItem({"route", route.destination_cidr()}, remove);
    if (result.outcome() != pb::OUTCOME_DONE)
      still_routed.insert(Canonical(route.destination_cidr()));
  }
  for (const pb::Route& route : request.creates()) {
    const auto add = [&](sdk::CallContext& item) -> absl::Status {
      HAWSER_ASSIGN_OR_RETURN(const Hop hop, HopThroughNode(route, request));
      // Neutron would keep both, and split the traffic between them.
      if (still_routed.contains(hop.destination)) {
        return absl::AbortedError("the old route to this range could not be deleted");
      }
      return table.Add(item, hop);
    };
    *response.add_create_results() = context.RunItem({"route", route.destination_cidr()}, add);
  }
  return absl::OkStatus();
}

}  // namespace hawser::openstack::routes
