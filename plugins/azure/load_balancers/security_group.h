// The Services' rules in the Nodes' network security group.
//
// Services with equal protocol, sources and ports share one rule, so a Service's part of the group
// is its addresses among the rules' destinations. It only ever removes addresses that were its own,
// and only from rules that no other user of the address needs.
#pragma once

#include "plugins/azure/load_balancers/round.h"

namespace hawser::azure {

// JSON's null if the config names none, or there is none.
absl::StatusOr<Workspace::Resource> GetSecurityGroup(Round& round);

void SyncSecurityGroup(Round& round);

}  // namespace hawser::azure
