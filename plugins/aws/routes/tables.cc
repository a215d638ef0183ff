#include "plugins/aws/routes/tables.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/status.h"

namespace hawser::aws::routes {
namespace {

Table ReadTable(const Xml& xml) {
  Table table = {.id = xml.Text("routeTableId"), .vpc_id = xml.Text("vpcId")};
  for (const Xml& route : xml.Items("routeSet")) {
    // A route to a prefix list has neither.
    const absl::StatusOr<Cidr> destination =
        Cidr::Parse(route.Text("destinationCidrBlock") + route.Text("destinationIpv6CidrBlock"));
    if (!destination.ok() || route.Text("origin") == "EnableVgwRoutePropagation") continue;
    Entry& entry = table.entries[*destination];
    entry = {.instance_id = route.Text("instanceId"),
             .blackhole = route.Text("state") == "blackhole"};
    for (const char* field : {"instanceId", "networkInterfaceId", "gatewayId", "natGatewayId",
                              "transitGatewayId", "vpcPeeringConnectionId"}) {
      if (entry.target.empty()) entry.target = route.Text(field);
    }
  }
  return table;
}

// Adds to `tables`, by id.
absl::Status ListTables(const QueryClient& ec2, const sdk::CallContext& context,
                        const Params& params, std::map<std::string, Table>& tables) {
  return ec2.List(context, "DescribeRouteTables", params, "routeTableSet",
                  [&](const Xml& xml) { tables[xml.Text("routeTableId")] = ReadTable(xml); });
}

}  // namespace

absl::StatusOr<Table> DescribeTable(const QueryClient& ec2, const sdk::CallContext& context,
                                    const std::string& id) {
  std::map<std::string, Table> tables;
  HAWSER_RETURN_IF_ERROR(ListTables(ec2, context, Params().Set("RouteTableId.1", id), tables));
  if (!tables.contains(id)) return absl::NotFoundError("EC2 has no route table " + id);
  return std::move(tables[id]);
}

absl::StatusOr<std::vector<Table>> FindTables(const Cluster& cluster,
                                              const sdk::CallContext& context) {
  const Config& config = cluster.config;
  if (!config.route_table_id.empty()) {
    HAWSER_ASSIGN_OR_RETURN(Table table,
                            DescribeTable(cluster.ec2, context, config.route_table_id));
    return std::vector{std::move(table)};
  }
  std::map<std::string, Table> tagged;
  for (const Params& query : cluster.tags.Queries(Params().Set("MaxResults", 100))) {
    HAWSER_RETURN_IF_ERROR(ListTables(cluster.ec2, context, query, tagged));
  }
  // The only tagged table of the region counts in any VPC: the control plane may be in another.
  const bool any_vpc = tagged.size() == 1 && !config.manage_all_route_tables;
  std::vector<Table> tables;
  std::vector<std::string> ids;
  for (auto& [id, table] : tagged) {
    if (!any_vpc && table.vpc_id != cluster.vpc_id) continue;
    ids.push_back(id);
    tables.push_back(std::move(table));
  }
  if (tables.empty()) {
    return absl::FailedPreconditionError(absl::StrCat("no route table of ", cluster.vpc_id,
                                                      " has the tag ", cluster.tags.key(),
                                                      "; tag one, or set RouteTableID"));
  }
  if (tables.size() > 1 && !config.manage_all_route_tables) {
    return absl::FailedPreconditionError(
        absl::StrCat("the route tables ", absl::StrJoin(ids, ", "), " all have the tag ",
                     cluster.tags.key(), "; set RouteTableID or ManageAllRouteTables"));
  }
  return tables;
}

}  // namespace hawser::aws::routes
