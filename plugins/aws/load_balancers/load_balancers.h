#pragma once

#include <memory>

#include "absl/status/status.h"

#include "hawser/server/call_context.h"
#include "hawser/server/plugin.h"
#include "plugins/aws/api/cluster.h"
#include "plugins/aws/config/config.h"

namespace hawser::aws {
namespace lb {
class Memory;
}  // namespace lb

// The plugin's load balancer calls. Each Service goes through four steps: parse (spec/), observe,
// diff and apply (classic/, v2/ and removal/). There is one for the life of the process.
// Thread-safe.
class LoadBalancers {
 public:
  LoadBalancers();
  ~LoadBalancers();

  // The capability, and the classes, inputs and annotations that go with it.
  static void Describe(const Config& config, pb::DescribeResponse& response);

  absl::Status Ensure(const Cluster& cluster, sdk::CallContext& context,
                      const pb::EnsureLoadBalancersRequest& request, sdk::ServiceBatch& batch);
  static absl::Status Get(const Cluster& cluster, sdk::CallContext& context,
                          const pb::GetLoadBalancerRequest& request,
                          pb::GetLoadBalancerResponse& response);
  absl::Status Delete(const Cluster& cluster, sdk::CallContext& context,
                      const pb::DeleteLoadBalancerRequest& request);

 private:
  const std::unique_ptr<lb::Memory> memory_;
};

}  // namespace hawser::aws
