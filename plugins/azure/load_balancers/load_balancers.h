#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "hawser/server/plugin.h"
#include "plugins/azure/arm/client.h"

namespace hawser::azure {

// All Services write to the same few resources, so one round runs at a time. The calls that arrive
// meanwhile share the next, which one of them runs for all. Thread-safe.
class LoadBalancers {
 public:
  static void Describe(pb::DescribeResponse& response);
  static absl::Status Get(Arm& arm, sdk::CallContext& context, const pb::Service& service,
                          pb::GetLoadBalancerResponse& response);

  absl::Status Ensure(Arm& arm, sdk::CallContext& context,
                      const pb::EnsureLoadBalancersRequest& request, sdk::ServiceBatch& batch);
  absl::Status Delete(Arm& arm, sdk::CallContext& context,
                      const pb::DeleteLoadBalancerRequest& request);

 private:
  struct Call;

  // Returns when the call's jobs have their outcomes.
  void Serve(Arm& arm, Call& call);
  void AwaitLull(const sdk::CallContext& context, std::unique_lock<std::mutex>& lock);
  static void RunRound(Arm& arm, const sdk::CallContext& context, const std::vector<Call*>& calls);

  // Not absl::Mutex, whose waits a std::stop_token cannot end. It guards the rest.
  std::mutex mutex_;
  std::condition_variable_any round_ended_;
  std::vector<Call*> waiting_;
  absl::Time last_arrival_;
  bool busy_ = false;
};

}  // namespace hawser::azure
