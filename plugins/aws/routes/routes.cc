#include "plugins/aws/routes/routes.h"

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "hawser/base/status.h"
#include "hawser/server/parallel.h"
#include "plugins/aws/api/instances.h"
#include "plugins/aws/routes/apply.h"
#include "plugins/aws/routes/diff.h"
#include "plugins/aws/routes/tables.h"

namespace hawser::aws::routes {
namespace {

// Enough to hide the latency. More would only be throttled.
constexpr size_t kConcurrentRoutes = 4;

std::set<std::string> TargetIds(const pb::ChangeRoutesRequest& request) {
  std::set<std::string> names;
  for (const pb::Route& route : request.creates()) names.insert(route.node_name());
  std::set<std::string> ids;
  for (const pb::Node& node : request.nodes()) {
    const absl::StatusOr<std::string> id = InstanceIdOf(node.provider_id());
    if (id.ok() && names.contains(node.name())) ids.insert(*id);
  }
  return ids;
}

std::vector<pb::Result> ApplyAll(const Cluster& cluster, const sdk::CallContext& context,
                                 const google::protobuf::RepeatedPtrField<pb::Route>& routes,
                                 const std::vector<Plan>& plans) {
  std::vector<pb::Result> results(plans.size());
  sdk::ParallelFor(plans.size(), kConcurrentRoutes, [&](size_t i) {
    results[i] =
        context.RunItem({"route", routes[static_cast<int>(i)].destination_cidr()},
                        [&](sdk::CallContext& item) { return Apply(cluster.ec2, item, plans[i]); });
  });
  return results;
}

}  // namespace

absl::Status List(const Cluster& cluster, const sdk::CallContext& context,
                  const pb::ListRoutesRequest& request, pb::ListRoutesResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const std::vector<Table> tables, FindTables(cluster, context));
  for (pb::Route& route : Listing(tables, request)) *response.add_routes() = std::move(route);
  return absl::OkStatus();
}

absl::Status Change(const Cluster& cluster, const sdk::CallContext& context,
                    const pb::ChangeRoutesRequest& request, pb::ChangeRoutesResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const std::vector<Table> tables, FindTables(cluster, context));
  HAWSER_ASSIGN_OR_RETURN(const Instances instances,
                          DescribeInstancesById(cluster.ec2, context, TargetIds(request)));
  const Plans plans = Diff(tables, instances, request);
  // Deletes go first, to make room in a full table.
  std::vector<pb::Result> deleted = ApplyAll(cluster, context, request.deletes(), plans.deletes);
  const std::vector<pb::Result> created =
      ApplyAll(cluster, context, request.creates(), plans.creates);
  for (size_t i = 0; i < deleted.size(); ++i) {
    if (!plans.replaced_by[i].has_value()) continue;
    deleted[i] = sdk::ResultFromStatus(sdk::StatusFromResult(created[*plans.replaced_by[i]]));
  }
  response.mutable_delete_results()->Add(deleted.begin(), deleted.end());
  response.mutable_create_results()->Add(created.begin(), created.end());
  return absl::OkStatus();
}

}  // namespace hawser::aws::routes
