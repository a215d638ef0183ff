// The writes that give a Node its pod CIDRs. All pure.
//
// spec.podCIDRs can never be changed, so it is written in two steps. The first is a claim, in an
// annotation. The second is sent only from a cache that shows that claim and no overlapping claim
// or CIDR on another Node, and applies only to the version that the cache holds.
//
// A cache that shows one change shows all earlier ones. So of two Nodes that claim one block, the
// later sees the earlier, however stale its leader's cache was at first and however late a former
// leader's write arrives.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

#include "hawser/base/ip.h"
#include "host/controllers/common/patch.h"
#include "host/kube/model/objects.h"

namespace hawser::host {

// Leaves out what is no CIDR. A claim is read as far as its second entry.
std::vector<Cidr> ClaimOf(const kube::Node& node);
// The text of a claim.
std::string JoinCidrs(const std::vector<Cidr>& cidrs);

// The next of the two steps. REQUIRES: no other Node in the cache that `node` is from holds any of
// `cidrs`, which is not empty.
Patch PlanAllocation(const kube::Node& node, const std::vector<Cidr>& cidrs);
// Removes the Node's claim, if it has one.
Patch PlanWithdrawal(const kube::Node& node);

// Whether the Node's NetworkUnavailable condition is absent, or says that it has no route. Any
// other is the network plugin's.
bool AwaitsNetwork(const kube::Node& node);
// For a Node whose pod CIDRs the cloud delivers to it with no route.
Patch PlanNetworkAvailable(const kube::Node& node, absl::Time now);

}  // namespace hawser::host
