#pragma once

#include <map>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

#include "hawser/server/plugin.h"
#include "plugins/alibaba/api/cluster.h"

namespace hawser::alibaba::lb {

// Serves CLBs, NLBs and ALBs: parse, observe, diff, apply. Thread-safe.
class LoadBalancers {
 public:
  static void Describe(pb::DescribeResponse& response);

  void Ensure(const Cluster& cluster, const pb::EnsureLoadBalancersRequest& request,
              sdk::ServiceBatch& batch);

  static absl::Status Get(const Cluster& cluster, const sdk::CallContext& context,
                          const pb::Service& service, pb::GetLoadBalancerResponse& response);

  absl::Status Delete(const Cluster& cluster, sdk::CallContext& context,
                      const pb::Service& service);

 private:
  struct Call;

  absl::Status EnsureOne(Call& call, sdk::ClaimedService& claimed);

  // A token lasts until its load balancer has been seen, so that a create whose outcome is unknown
  // is repeated under the same one. It must not outlive that load balancer.
  std::string ClientToken(const pb::Service& service);
  void ForgetClientToken(const pb::Service& service);

  absl::Mutex mutex_;
  // By UID.
  std::map<std::string, std::string> tokens_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hawser::alibaba::lb
