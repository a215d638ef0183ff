// Adds to a request the extra inputs that the plugin declared, as the host would.
#pragma once

#include "sdk/conformance/trial.h"

namespace hawser::conformance {

// Whether the plugin asked for this Service's endpoints.
bool HasEndpoints(Trial& t, const pb::Service& service);

// Each replaces what an earlier call added. The other Services are those of the run, and a
// ConfigMap holds its initial data.
void SupplyInputs(Trial& t, pb::EnsureLoadBalancersRequest& request);
void SupplyInputs(Trial& t, pb::GetLoadBalancerRequest& request);
void SupplyInputs(Trial& t, pb::DeleteLoadBalancerRequest& request);
void SupplyInputs(Trial& t, google::protobuf::RepeatedPtrField<pb::Node>& nodes);

// The request as bytes, with the inputs for its Nodes.
template <typename Request>
std::string WithInputs(Trial& t, Request request) {
  SupplyInputs(t, *request.mutable_nodes());
  return request.SerializeAsString();
}

}  // namespace hawser::conformance
