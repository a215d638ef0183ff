#include "plugins/azure/routes/routes.h"

#include <deque>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/ip.h"
#include "hawser/base/text.h"
#include "plugins/azure/arm/workspace.h"

namespace hawser::azure {
namespace {

constexpr absl::string_view kSeparator = "____";

absl::StatusOr<std::string> TableId(const Config& config) {
  if (config.route_table.empty()) {
    return absl::FailedPreconditionError(
        "the config has no routeTableName; set it, or pass --configure-cloud-routes=false");
  }
  return NetworkId(config, config.route_table_group, "routeTables/" + config.route_table);
}

std::string RouteName(absl::string_view node, absl::string_view cidr) {
  return absl::StrCat(node, kSeparator,
                      absl::StrReplaceAll(cidr, {{".", ""}, {":", ""}, {"/", ""}}));
}

std::optional<Cidr> PrefixOf(JsonView route) {
  const absl::StatusOr<Cidr> prefix = Cidr::Parse(Property(route, "addressPrefix").Text());
  return prefix.ok() ? std::optional(*prefix) : std::nullopt;
}

// Early releases named a route after its Node alone.
std::string NodeIn(JsonView route) {
  const std::string name = NameOf(route);
  return name.substr(0, name.find(std::string(kSeparator)));
}

template <typename Request>
NameMap<const pb::Node*> NodesByName(const Request& request) {
  NameMap<const pb::Node*> nodes;
  for (const pb::Node& node : request.nodes()) nodes[node.name()] = &node;
  return nodes;
}

absl::StatusOr<std::string> NextHop(Finder& finder, const pb::Node& node, bool v6) {
  std::string address = InternalAddress(node, v6);
  if (!address.empty()) return address;
  HAWSER_ASSIGN_OR_RETURN(const Json machine, finder.Machine(node));
  if (!machine.is_null()) {
    HAWSER_ASSIGN_OR_RETURN(const Json interface, finder.Interface(JsonView(machine)));
    address = Property(IpConfiguration(JsonView(interface), v6), "privateIPAddress").Text();
  }
  if (!address.empty()) return address;
  return absl::FailedPreconditionError(
      absl::StrCat("the Node ", node.name(), " has no IPv", v6 ? 6 : 4, " address"));
}

absl::Status AddRoute(const Config& config, Json& table, const std::string& node,
                      const Cidr& prefix, const std::string& next_hop) {
  if (table.is_null()) table = {{"location", config.location}, {"properties", Json::object()}};
  std::string name = RouteName(node, prefix.ToString());
  for (const JsonView route : Property(JsonView(table), "routes").Items()) {
    if (PrefixOf(route) != prefix) continue;
    if (!Same(NodeIn(route), node)) {
      return absl::FailedPreconditionError(absl::StrCat("the route ", Quoted(NameOf(route)),
                                                        " already leads to ", prefix.ToString()));
    }
    name = NameOf(route);
  }
  Assign(ChildProperties(table, "routes", name), {{"addressPrefix", prefix.ToString()},
                                                  {"nextHopType", "VirtualAppliance"},
                                                  {"nextHopIpAddress", next_hop}});
  if (Same(config.route_table_group, config.resource_group)) ApplyTags(config, table);
  RetryIfFailed(table);
  return absl::OkStatus();
}

struct RouteItem {
  RouteItem(const sdk::CallContext& call, const pb::Route& route)
      : context(call.ItemOptions({"route", route.destination_cidr()})) {
    const absl::StatusOr<Cidr> parsed = Cidr::Parse(route.destination_cidr());
    status = parsed.status();
    prefix = parsed.value_or(Cidr());
  }

  sdk::CallContext context;
  absl::Status status;
  Cidr prefix;
};

}  // namespace

absl::Status Routes::List(Arm& arm, const sdk::CallContext& context,
                          const pb::ListRoutesRequest& request, pb::ListRoutesResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const std::string id, TableId(arm.config()));
  HAWSER_ASSIGN_OR_RETURN(const Json table, arm.Get(context, id));
  const NameMap<const pb::Node*> nodes = NodesByName(request);
  for (const JsonView route : Property(JsonView(table), "routes").Items()) {
    const std::optional<Cidr> prefix = PrefixOf(route);
    const auto node = nodes.find(NodeIn(route));
    const bool ours = absl::StrContains(NameOf(route), kSeparator) || node != nodes.end();
    if (!prefix.has_value() || !ours) continue;
    pb::Route& listed = *response.add_routes();
    listed.set_name(NameOf(route));
    listed.set_destination_cidr(prefix->ToString());
    if (node == nodes.end()) continue;
    listed.set_node_name(node->second->name());
    const auto next_hop = IpAddress::Parse(Property(route, "nextHopIpAddress").Text());
    listed.set_blackhole(!next_hop.ok());
    // A Node that shows no address of the family would have its route replaced for ever.
    if (next_hop.ok() && !InternalAddress(*node->second, !prefix->is_v4()).empty()) {
      listed.add_next_hop_addresses(next_hop->ToString());
    }
  }
  return absl::OkStatus();
}

absl::Status Routes::Change(Listings& listings, const sdk::CallContext& context,
                            const pb::ChangeRoutesRequest& request,
                            pb::ChangeRoutesResponse& response) {
  const Config& config = listings.arm().config();
  Write write;
  HAWSER_ASSIGN_OR_RETURN(write.id, TableId(config));
  std::deque<RouteItem> items;
  for (const pb::Route& route : request.deletes()) {
    RouteItem& item = items.emplace_back(context, route);
    const auto remove = [&item, &route](Json& table) {
      RemoveChildren(table, "routes", [&](JsonView each) {
        return Same(NameOf(each), route.name()) && PrefixOf(each) == item.prefix;
      });
      return absl::OkStatus();
    };
    write.edits.push_back({&item.context, &item.status, remove});
  }
  const NameMap<const pb::Node*> nodes = NodesByName(request);
  Finder finder(listings, context, request.creates_size(), /*current=*/false);
  for (const pb::Route& route : request.creates()) {
    RouteItem& item = items.emplace_back(context, route);
    const auto node = nodes.find(route.node_name());
    if (node == nodes.end()) {
      item.status.Update(absl::InvalidArgumentError("the route names no known Node"));
    }
    if (!item.status.ok()) continue;
    const absl::StatusOr<std::string> next_hop =
        NextHop(finder, *node->second, !item.prefix.is_v4());
    item.status = next_hop.status();
    const auto add = [&config, &item, &route, next_hop](Json& table) {
      return AddRoute(config, table, route.node_name(), item.prefix, *next_hop);
    };
    write.edits.push_back({&item.context, &item.status, add});
  }

  const absl::Duration wait = context.dry_run()
                                  ? absl::ZeroDuration()
                                  : last_write_ + config.route_interval - MonotonicNow();
  if (wait > absl::ZeroDuration()) {
    for (RouteItem& item : items) {
      item.status.Update(sdk::Pending("the next write of the route table", wait));
    }
  }
  Workspace(listings.arm(), context).Commit(std::vector{write});
  for (int index = 0; const RouteItem& item : items) {
    pb::Result& result = index++ < request.deletes_size() ? *response.add_delete_results()
                                                          : *response.add_create_results();
    result = item.context.ToResult(item.status);
    if (!context.dry_run() && !result.changes().empty()) last_write_ = MonotonicNow();
  }
  return absl::OkStatus();
}

}  // namespace hawser::azure
