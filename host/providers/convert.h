// Between the cache's objects and the protocol's messages. What comes from a plugin is validated.
#pragma once

#include <vector>

#include "absl/status/statusor.h"

#include "host/kube/model/objects.h"
#include "host/providers/plugin.h"

namespace hawser::host {

void ToProto(const kube::Node& node, pb::Node* out);
// For the route calls, which carry every Node and need no labels.
void ToProtoWithoutLabels(const kube::Node& node, pb::Node* out);
void ToProto(const kube::Service& service, pb::Service* out);
void ToProto(const kube::Condition& condition, pb::Condition* out);

// Exact repeats are dropped, as the API server refuses them.
absl::StatusOr<std::vector<kube::NodeAddress>> AddressesFromProto(const pb::Instance& instance);
// With the API server's defaults, so that an unchanged status compares equal.
absl::StatusOr<std::vector<kube::Ingress>> IngressFromProto(
    const pb::EnsureLoadBalancersResponse& response);
absl::StatusOr<kube::Condition> ConditionFromProto(const pb::Condition& condition);

}  // namespace hawser::host
