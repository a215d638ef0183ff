// External and internal passthrough load balancers.
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

#include "hawser/cloud/keyed_mutex.h"
#include "plugins/gcp/load_balancers/backends.h"
#include "plugins/gcp/load_balancers/spec.h"

namespace hawser::gcp {

// Thread-safe.
class LoadBalancers {
 public:
  // Called only for a Service that needs them.
  using BackendSource = absl::FunctionRef<absl::StatusOr<std::shared_ptr<const lb::Backends>>()>;

  static void Describe(pb::DescribeResponse& response);

  // For a Service of another type, it removes the load balancer.
  absl::Status Ensure(const Cluster& cluster, const std::string& cluster_id,
                      sdk::CallContext& context, const pb::Service& service, BackendSource backends,
                      pb::EnsureLoadBalancersResponse& response);
  static absl::Status Get(const Cluster& cluster, const sdk::CallContext& context,
                          const pb::Service& service, pb::GetLoadBalancerResponse& response);
  absl::Status Delete(const Cluster& cluster, const std::string& cluster_id,
                      sdk::CallContext& context, const pb::Service& service);

 private:
  cloud::KeyedMutex locks_;
};

}  // namespace hawser::gcp
