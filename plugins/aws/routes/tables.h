// Observing the route tables that hold the cluster's Pod routes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/base/ip.h"
#include "hawser/server/call_context.h"
#include "plugins/aws/api/cluster.h"

namespace hawser::aws::routes {

struct Entry {
  // Routes have no tags. Only these two kinds can be a Node's, and no other is ever touched.
  [[nodiscard]] bool may_be_ours() const { return blackhole || !instance_id.empty(); }

  // Also set for a route to one of an instance's interfaces.
  std::string instance_id;
  // For people: the id of whatever it leads to.
  std::string target;
  bool blackhole = false;
};

struct Table {
  std::string id;
  std::string vpc_id;
  // Without those that a gateway propagated, which give way to any other.
  std::map<Cidr, Entry> entries;
};

// RouteTableID's; or the one with the cluster's tag; or with ManageAllRouteTables, all of the VPC's
// that have it. Never none.
absl::StatusOr<std::vector<Table>> FindTables(const Cluster& cluster,
                                              const sdk::CallContext& context);

absl::StatusOr<Table> DescribeTable(const QueryClient& ec2, const sdk::CallContext& context,
                                    const std::string& id);

}  // namespace hawser::aws::routes
