// Nodes, and looking them up as the host would.
#pragma once

#include <string>
#include <vector>

#include "sdk/conformance/trial.h"

namespace hawser::conformance {

// Looks random, and is the same for the same seed.
std::string UidFrom(const std::string& seed);

// A Node whose kubelet has just registered it.
pb::Node NewNode(const std::string& name, const std::string& provider_id);
pb::Node NewNode(const pb::Instance& known);
// A Node with no instance, of the size that a real one has. Each index gives another.
pb::Node AbsentNode(const Fixture& fixture, int index);
void SortByName(std::vector<pb::Node>& nodes);
// The Nodes of the running instances as they are once initialised, sorted by name. Never empty.
std::vector<pb::Node> ClusterNodes(Trial& t);
// `nodes`, among enough absent ones to make the large cluster; sorted by name.
std::vector<pb::Node> LargeCluster(Trial& t, std::vector<pb::Node> nodes);

pb::GetInstancesRequest LookUpRequest(Trial& t, const std::vector<pb::Node>& nodes,
                                      pb::Purpose purpose = pb::PURPOSE_REFRESH);
// The Nodes of the fixture's instances in that state, with their providerIDs or with none.
std::vector<pb::Node> NodesIn(Trial& t, pb::InstanceState state, bool with_ids = true);
// For the first running instance. The fixture has one.
pb::GetInstancesRequest OneLookUp(Trial& t);
int InstancesPerCall(const pb::DescribeResponse& description);

// One instance for each Node of the request, in its order, each with a result. The case fails
// unless a call that succeeded has exactly those.
std::vector<pb::Instance> ReadInstances(Trial& t, const pb::GetInstancesRequest& request,
                                        const Exchange& exchange);
// The same for any number of Nodes, asking again while an answer may still come. The Node called
// `bad` is in every try, and is not waited for.
std::vector<pb::Instance> LookUp(Trial& t, const pb::GetInstancesRequest& request,
                                 const std::string& bad = "");

// Unspecified unless the result is done, as the host reads it.
pb::InstanceState StateOf(const pb::Instance& instance);
bool IsGone(const pb::Instance& instance);
void ExpectState(Trial& t, const pb::Instance& instance, pb::InstanceState state);
// Expects every Node of the request to be running.
std::vector<pb::Instance> ExpectRunning(Trial& t, const pb::GetInstancesRequest& request);

}  // namespace hawser::conformance
