#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "host/providers/plugin.h"
#include "test/host/simulation/dice.h"

namespace hawser::host::simulation {

// A cloud with its plugin. Each call takes effect at some moment between its request and its reply,
// or not at all, and its reply may be lost, late, throttled or nonsense.
class ModelCloud final : public Plugin {
 public:
  struct Machine {
    std::string node;
    std::string address;
    pb::InstanceState state = pb::INSTANCE_STATE_RUNNING;
  };
  // What all clouds share, for the checks that span them.
  struct Witness {
    std::multiset<std::string> being_written;  // Service UIDs.
    std::function<void(const std::string& what)> violation;
    std::function<void(const std::string& destination)> route_deleted;
  };

  ModelCloud(Executor& executor, Dice& dice, Witness& witness, std::string name,
             const std::string& prefix);

  void Start();
  void Crash();
  // Cuts off every call, as the end of a leadership does.
  void Fence();

  std::map<std::string, Machine> machines;                         // By providerID.
  std::map<std::string, std::vector<std::string>> load_balancers;  // Backends, by Service UID.
  std::map<std::string, std::string> routes;                       // Node names, by destination.
  // Reads find nothing, and writes are denied.
  bool wrong_account = false;
  // Lies that no host could see through.
  bool calls_stopped_terminated = false;
  bool only_pretends_to_delete = false;

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] const pb::DescribeResponse* description() const override {
    return starts_ > 0 ? &description_ : nullptr;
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
  // Runs `work`, and later `finish`; or only `finish`, with an error. `writes` are Service UIDs.
  void Call(std::vector<std::string> writes, std::function<void()> work,
            std::function<void(absl::Status)> finish);
  void Finish(uint64_t call, const absl::Status& status);
  template <typename Response>
  Future<absl::StatusOr<Response>> Unary(std::vector<std::string> writes,
                                         std::function<Response()> work);
  // Makes a change, which says whether it was one. An unfinished result may have made it or not.
  pb::Result Change(const std::function<bool()>& change);
  [[nodiscard]] pb::Instance Find(const pb::Node& node) const;
  void Spoil(pb::GetInstancesResponse& response);

  Executor& executor_;
  Dice& dice_;
  Witness& witness_;
  const std::string name_;
  pb::DescribeResponse description_;
  int starts_ = 0;
  absl::Status health_;
  absl::Time down_since_;
  uint64_t calls_ = 0;
  std::map<uint64_t, std::function<void(absl::Status)>> in_flight_;
  Observers<> changes_;
};

}  // namespace hawser::host::simulation
