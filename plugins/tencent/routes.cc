#include "plugins/tencent/routes.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/ip.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/change_plan.h"
#include "hawser/cloud/compare.h"
#include "hawser/cloud/text.h"

namespace hawser::tencent {
namespace {

// The gateway of each destination.
using RouteTable = cloud::StringMap;

absl::StatusOr<RouteTable> ReadRouteTable(const Cluster& cluster, const sdk::CallContext& context) {
  const std::string& name = cluster.config.route_table;
  const absl::StatusOr<Page> page = cluster.api.ReadPage(context, kTke, "DescribeClusterRoutes",
                                                         {{"RouteTableName", name}}, "RouteSet");
  if (!page.ok()) return Annotate(page.status(), "cluster_route_table " + QuotedExcerpt(name));
  RouteTable table;
  for (const Json& item : page->items) {
    HAWSER_ASSIGN_OR_RETURN(const auto cidr, JsonView(item).RequiredText("DestinationCidrBlock"));
    HAWSER_ASSIGN_OR_RETURN(table[cidr], JsonView(item).RequiredText("GatewayIp"));
  }
  return table;
}

absl::Status WriteRoute(const Cluster& cluster, const sdk::CallContext& context, bool create,
                        const std::string& cidr, const std::string& gateway) {
  const absl::Status status =
      cluster.api
          .Call(context, kTke, create ? "CreateClusterRoute" : "DeleteClusterRoute",
                {{"RouteTableName", cluster.config.route_table},
                 {"DestinationCidrBlock", cidr},
                 {"GatewayIp", gateway}})
          .status();
  const std::string code = cloud::ErrorCode(status);
  if (create && (absl::EndsWith(code, ".CidrConflictWithOtherRoute") ||
                 absl::EndsWith(code, ".GatewayAlreadyAssociatedCidr"))) {
    // The other route may be this very one, which the listing did not show yet.
    const absl::StatusOr<RouteTable> table = ReadRouteTable(cluster, context);
    if (table.ok() && cloud::ValueOf(*table, cidr) == gateway) return absl::OkStatus();
  }
  return status;
}

absl::Status RemoveRoute(const Cluster& cluster, sdk::CallContext& context, const pb::Route& route,
                         RouteTable& table) {
  const std::string& cidr = route.destination_cidr();
  const std::string gateway = cloud::ValueOf(table, cidr);
  // One that has moved since it was listed is another route.
  const bool moved = !route.next_hop_addresses().empty() && route.next_hop_addresses(0) != gateway;
  if (gateway.empty() || moved) return absl::OkStatus();
  cloud::ChangePlan plan;
  plan.Delete("ClusterRoute", cidr,
              [&] { return WriteRoute(cluster, context, /*create=*/false, cidr, gateway); })
      .Field("gateway", gateway, "");
  HAWSER_RETURN_IF_ERROR(plan.Apply(context));
  table.erase(cidr);
  return absl::OkStatus();
}

absl::Status AddRoute(const Cluster& cluster, sdk::CallContext& context, const pb::Route& route,
                      const std::string& gateway, RouteTable& table) {
  const absl::StatusOr<Cidr> parsed = Cidr::Parse(route.destination_cidr());
  if (!parsed.ok() || !parsed->is_v4()) {
    return absl::InvalidArgumentError("a cluster route table takes only IPv4 ranges, not " +
                                      QuotedExcerpt(route.destination_cidr()));
  }
  if (gateway.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("Node ", QuotedExcerpt(route.node_name()), " has no IPv4 InternalIP"));
  }
  const std::string cidr = parsed->ToString();
  if (table.contains(cidr)) {
    if (table.at(cidr) == gateway) return absl::OkStatus();
    return absl::FailedPreconditionError(
        absl::StrCat(cidr, " is already routed to ", table.at(cidr)));
  }
  cloud::ChangePlan plan;
  plan.Create("ClusterRoute", cidr,
              [&] { return WriteRoute(cluster, context, /*create=*/true, cidr, gateway); })
      .Field("gateway", "", gateway);
  HAWSER_RETURN_IF_ERROR(plan.Apply(context));
  table[cidr] = gateway;
  return absl::OkStatus();
}

}  // namespace

absl::Status ListRoutes(const Cluster& cluster, const sdk::CallContext& context,
                        const pb::ListRoutesRequest& request, pb::ListRoutesResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const RouteTable table, ReadRouteTable(cluster, context));
  // A dead Node can linger with the address of its successor, so its Pod range counts first.
  cloud::StringMap node_at;
  std::map<std::pair<std::string, std::string>, std::string> node_for;
  for (const pb::Node& node : request.nodes()) {
    cloud::StringSet addresses = {node.name()};
    for (const pb::NodeAddress& entry : node.addresses()) {
      if (entry.type() == pb::NODE_ADDRESS_TYPE_INTERNAL_IP) addresses.insert(entry.address());
    }
    for (const std::string& address : addresses) {
      node_at.emplace(address, node.name());
      for (const std::string& cidr : node.pod_cidrs()) node_for[{cidr, address}] = node.name();
    }
  }
  cloud::StringSet unknown;
  for (const auto& [cidr, gateway] : table) {
    if (!node_at.contains(gateway)) unknown.insert(gateway);
  }
  HAWSER_ASSIGN_OR_RETURN(const Instances strangers, cluster.InstancesByAddress(context, unknown));
  for (const auto& [cidr, gateway] : table) {
    pb::Route& route = *response.add_routes();
    const auto exact = node_for.find({cidr, gateway});
    route.set_name(cidr);
    route.set_destination_cidr(cidr);
    route.set_node_name(exact == node_for.end() ? cloud::ValueOf(node_at, gateway) : exact->second);
    route.set_blackhole(unknown.contains(gateway) && !strangers.contains(gateway));
    route.add_next_hop_addresses(gateway);
  }
  return absl::OkStatus();
}

absl::Status ChangeRoutes(const Cluster& cluster, const sdk::CallContext& context,
                          const pb::ChangeRoutesRequest& request,
                          pb::ChangeRoutesResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(RouteTable table, ReadRouteTable(cluster, context));
  cloud::StringMap gateways;
  for (const pb::Node& node : request.nodes()) {
    const std::string address = InternalIpOf(node);
    gateways[node.name()] = address.empty() ? cloud::AsIpv4(node.name()) : address;
  }
  for (const pb::Route& route : request.deletes()) {
    *response.add_delete_results() = context.RunItem(
        {"route", route.destination_cidr()},
        [&](sdk::CallContext& item) { return RemoveRoute(cluster, item, route, table); });
  }
  for (const pb::Route& route : request.creates()) {
    *response.add_create_results() =
        context.RunItem({"route", route.destination_cidr()}, [&](sdk::CallContext& item) {
          return AddRoute(cluster, item, route, cloud::ValueOf(gateways, route.node_name()), table);
        });
  }
  return absl::OkStatus();
}

}  // namespace hawser::tencent
