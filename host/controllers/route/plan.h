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
  // Any route may turn out to be wanted: some initialised Node is undecided and may be this
  // plugin's, or the cache may be missing Nodes.
  bool unsure = false;
};

// The work for one destination: delete what is in the way, then create.
struct RouteChange {
  Cidr destination;
  std::vector<pb::Route> deletes;
  NodePtr create_for;  // Null if no route is wanted, or it is there.
  // A route that may be another's is in the way, and a create might replace it: nothing can be
  // done.
  bool blocked = false;
};

// Sorted by destination. A route is deleted only if it lies wholly inside a cluster CIDR, and is
// not in use by another plugin's Node.
std::vector<RouteChange> PlanRoutes(const RouteFacts& facts,
                                    const google::protobuf::RepeatedPtrField<pb::Route>& listed);

// Sets NetworkUnavailable.
Patch PlanNetworkCondition(const kube::Node& node, bool routed, absl::Time now);

}  // namespace hawser::host
