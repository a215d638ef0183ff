// Standalone network endpoint groups: a Service's Pods, for load balancers that others build.
#pragma once

#include <string>

#include "absl/status/status.h"

#include "hawser/cloudprovider/v1/describe.pb.h"
#include "hawser/cloudprovider/v1/load_balancers.pb.h"
#include "plugins/gcp/instances/lookup.h"

namespace hawser::gcp::neg {

void Describe(pb::DescribeResponse& response);

// A mistake in the annotation is a Warning, and leaves the groups as they are.
absl::Status Ensure(const Cluster& cluster, const std::string& cluster_id,
                    sdk::CallContext& context, const pb::Service& service,
                    const Instances& instances);

// Pending for as long as a backend service uses one of the groups.
absl::Status Delete(const Cluster& cluster, const std::string& cluster_id,
                    sdk::CallContext& context, const pb::Service& service);

}  // namespace hawser::gcp::neg
