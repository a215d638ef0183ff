// From the Nodes and the listed routes to the changes wanted. Pure.
#pragma once

#include <optional>
#include <vector>

#include "hawser/base/ip.h"
#include "host/controllers/common/patch.h"
#include "host/providers/ownership.h"

namespace hawser::host {

struct RouteFacts {
  std::vector<Cidr> cluster_cidrs;
  std::vector<NodePtr> owned;   // The plugin's Nodes, as they were sent with the listing.
  std::vector<NodePtr> others;  // Every other Node.
  // Some initialised Node may turn out to be this plugin's, so any route may turn out to be wanted.
  bool undecided = false;
};

// The work for one destination: delete what is in the way, then create.
struct RouteChange {
  Cidr destination;
  std::vector<pb::Route> deletes;
  NodePtr create_for;  // Null if no route is wanted, or it is there.
};

// Sorted by destination. A route is deleted only if it lies wholly inside a cluster CIDR, and is
// not in use by another plugin's Node.
std::vector<RouteChange> PlanRoutes(const RouteFacts& facts,
                                    const google::protobuf::RepeatedPtrField<pb::Route>& listed);

// Sets NetworkUnavailable.
Patch PlanNetworkCondition(const kube::Node& node, bool routed, absl::Time now);

}  // namespace hawser::host
