// From the tables and a request to the writes that it needs. Nothing here calls AWS.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hawser/base/ip.h"
#include "hawser/cloud/change_plan.h"
#include "hawser/server/plugin.h"
#include "plugins/aws/api/instances.h"
#include "plugins/aws/routes/tables.h"

namespace hawser::aws::routes {

struct Target {
  std::string instance_id;
  // Set if the instance has several: EC2 then refuses calls that name only the instance.
  std::string interface_id;
};

// Turns the source/destination check off, so that the instance forwards its Pods' packets.
struct AllowForwarding {
  Target target;
};
struct PutRoute {
  std::string table_id;
  Cidr destination;
  Target target;
  bool replace = false;
};
struct RemoveRoute {
  std::string table_id;
  Cidr destination;
};

using Operation = std::variant<AllowForwarding, PutRoute, RemoveRoute>;
using Plan = cloud::Plan<Operation>;

struct Plans {
  // One for each route of the request, in its order.
  std::vector<Plan> deletes;
  std::vector<Plan> creates;
  // For each delete: the create that does its work, by retargeting the route with no gap.
  std::vector<std::optional<int>> replaced_by;
};

// `instances` has those of the Nodes that the creates name.
Plans Diff(const std::vector<Table>& tables, const Instances& instances,
           const pb::ChangeRoutesRequest& request);

// The routes as the host should see them. One is a Node's only if every table has it.
std::vector<pb::Route> Listing(const std::vector<Table>& tables,
                               const pb::ListRoutesRequest& request);

}  // namespace hawser::aws::routes
