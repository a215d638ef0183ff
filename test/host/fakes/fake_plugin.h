#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "host/providers/plugin.h"

namespace hawser::host {

// A plugin with a small cloud in memory. It answers from the cloud's state at the time of the call,
// after `latency` on the executor's clock.
class FakePlugin final : public Plugin {
 public:
  // It starts down and undescribed, and will declare every capability and the prefix "NAME://".
  FakePlugin(Executor& executor, std::string name);

  // A new process comes up with `declared`.
  void Start();
  void Stop();
  // Adds an instance for the Node of this name.
  void SetInstance(const std::string& node, pb::InstanceState state);

  pb::DescribeResponse declared;
  absl::Duration latency = absl::Milliseconds(50);
  absl::Status instances_error;
  std::map<std::string, pb::Instance> instances;                   // By Node name.
  std::map<std::string, std::vector<std::string>> load_balancers;  // Backends, by Service name.
  std::map<std::string, std::string> routes;                       // Node name, by destination.
  // By the disk's id. Any other is implemented elsewhere.
  std::map<std::string, pb::GetVolumeLabelsResponse> volumes;
  // By Service name or destination: a result to give in place of doing the work, and a delay.
  std::map<std::string, pb::Result> scripted;
  std::map<std::string, absl::Duration> slow;
  // May spoil a response before it is sent.
  std::function<void(pb::GetInstancesResponse&)> tamper;

  std::vector<pb::GetInstancesRequest> instance_calls;
  std::vector<pb::EnsureLoadBalancersRequest> ensure_calls;
  std::vector<pb::ChangeRoutesRequest> route_calls;
  int delete_calls = 0;
  int volume_calls = 0;

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] const pb::DescribeResponse* description() const override {
    return starts_ > 0 ? &declared : nullptr;
  }
  [[nodiscard]] const absl::Status& health() const override { return health_; }
  [[nodiscard]] absl::Time down_since() const override { return down_since_; }
  Subscription OnChange(std::function<void()> handler) override {
    return changes_.Add(std::move(handler));
  }
  Future<absl::StatusOr<pb::GetInstancesResponse>> GetInstances(
      const pb::GetInstancesRequest& request, const TraceContext& caller) override;
  std::shared_ptr<EnsureStream> EnsureLoadBalancers(const pb::EnsureLoadBalancersRequest& request,
                                                    const TraceContext& caller) override;
  Future<absl::StatusOr<pb::DeleteLoadBalancerResponse>> DeleteLoadBalancer(
      const pb::DeleteLoadBalancerRequest& request, const TraceContext& caller) override;
  Future<absl::StatusOr<pb::ListRoutesResponse>> ListRoutes(const pb::ListRoutesRequest& request,
                                                            const TraceContext& caller) override;
  Future<absl::StatusOr<pb::ChangeRoutesResponse>> ChangeRoutes(
      const pb::ChangeRoutesRequest& request, const TraceContext& caller) override;
  Future<absl::StatusOr<pb::GetVolumeLabelsResponse>> GetVolumeLabels(
      const pb::GetVolumeLabelsRequest& request, const TraceContext& caller) override;

 private:
  template <typename Response>
  Future<absl::StatusOr<Response>> Reply(Response response, const absl::Status& error = {});
  // The scripted result for `key`, or else a done one after `work`, which says if it changed
  // anything.
  pb::Result Do(const std::string& key, const std::function<bool()>& work);

  Executor& executor_;
  const std::string name_;
  int starts_ = 0;
  absl::Status health_;
  absl::Time down_since_;
  Observers<> changes_;
};

}  // namespace hawser::host
