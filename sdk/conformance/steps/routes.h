// Listing and changing routes as the host would. Only the fixture's destinations are ever changed.
#pragma once

#include <string>
#include <vector>

#include "sdk/conformance/trial.h"

namespace hawser::conformance {

using Routes = std::vector<pb::Route>;

// To the fixture's first or second IPv4 range, through one of the cluster's Nodes. With fewer
// Nodes than `node` asks for, through the last.
pb::Route NewRoute(Trial& t, int range, size_t node = 0);

// With the cluster's Nodes, as the route calls carry them.
pb::ListRoutesRequest ListRequest(Trial& t);
// Expects the call to succeed in the end. Returns all the routes.
Routes ListAll(Trial& t, const pb::ListRoutesRequest& request);
// Those of them that go to the fixture's ranges.
Routes ListOurs(Trial& t, const pb::ListRoutesRequest& request);
// Expects those to become exactly `wanted`, none a blackhole. Returns them as listed, in the order
// of `wanted`.
Routes ExpectRoutes(Trial& t, const Routes& wanted);

pb::ChangeRoutesRequest ChangeRequest(Trial& t, const Routes& deletes, const Routes& creates);
// One result for each delete, then for each create. The case fails unless a call that succeeded has
// exactly those.
std::vector<pb::Result> ReadChanges(Trial& t, const pb::ChangeRoutesRequest& request,
                                    const Exchange& exchange);
std::vector<pb::Result> ChangeOnce(Trial& t, const pb::ChangeRoutesRequest& request);
// Sends the changes that may still succeed again and again. Each result has the changes of all the
// tries. The one at the place `bad` is not waited for.
std::vector<pb::Result> SettleRoutes(Trial& t, const pb::ChangeRoutesRequest& request,
                                     int bad = -1);
// Settles the request, and expects every result to be done. Returns all their changes in one.
pb::Result ChangeRoutes(Trial& t, const pb::ChangeRoutesRequest& request);
// Prepares a case by creating them, and returns them as listed.
Routes GivenRoutes(Trial& t, const Routes& routes);

}  // namespace hawser::conformance
