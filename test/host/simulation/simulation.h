#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "host/controllers/manager/manager.h"
#include "test/host/fakes/fake_cluster.h"
#include "test/host/fakes/fake_config_maps.h"
#include "test/host/simulation/model_cloud.h"
#include "test/host/simulation/network.h"
#include "test/support/fake_executor.h"

namespace hawser::host::simulation {

// Each breaks one promise from outside the host's reach, to show that the checks can fail.
enum class Sabotage : uint8_t {
  kNone,
  kStoppedIsCalledTerminated,
  kAddressesAreWiped,
  kDeletesOnlyPretend,
  kOldLeaderIsNotFenced,
  kForeignNodeLooksOwned,
};

// The real controllers on a fake clock, with two clouds, under random churn and faults.
class Simulation {
 public:
  Simulation(uint64_t seed, Sabotage sabotage);

  // Returns the first promise that was broken, or nothing.
  std::string Run(int steps);

 private:
  // churn.cc
  void Churn();
  void AddNode(const std::string& name, ModelCloud& cloud);
  void ChangeMachine(const std::string& name);
  void ChangeService(const std::string& name);
  void InjectFault();
  // checks.cc
  void Watch();
  void CheckNode(const NodePtr& before, const NodePtr& after);
  void CheckClouds();
  [[nodiscard]] std::string WhatIsUnsettled();
  void Violation(const std::string& what);

  void Lead();
  void Wait(absl::Duration duration);
  ModelCloud& AnyCloud() { return dice_.OneIn(2) ? a_ : b_; }

  // What a Node's kubelet runs on.
  struct Home {
    ModelCloud* cloud;
    std::string provider_id;

    // Null once the cloud has forgotten it.
    [[nodiscard]] ModelCloud::Machine* machine() const {
      const auto found = cloud->machines.find(provider_id);
      return found == cloud->machines.end() ? nullptr : &found->second;
    }
    [[nodiscard]] bool alive() const {
      return machine() != nullptr && machine()->state != pb::INSTANCE_STATE_TERMINATED;
    }
  };

  const Sabotage sabotage_;
  FakeExecutor executor_;
  const absl::Time began_ = executor_.Now();
  Dice dice_;
  std::string violation_;
  int serial_ = 0;
  std::map<std::string, Home> homes_;  // By Node UID.

  FakeCluster cluster_{executor_};
  LossyApi api_{executor_, dice_, cluster_};
  LateWatch<kube::Node> nodes_{executor_, dice_, cluster_.node_cache};
  LateWatch<kube::Service> services_{executor_, dice_, cluster_.service_cache};
  kube::Store<kube::Pod> pods_;
  FakeConfigMaps config_maps_;
  ModelCloud::Witness witness_;
  const std::string b_prefix_;
  ModelCloud a_;
  ModelCloud b_;
  std::vector<Subscription> subscriptions_;
  std::unique_ptr<Manager> manager_;
};

inline constexpr const char* kForeign = "foreign";  // A Node, a Service, and a route's target.
inline constexpr const char* kForeignPodCidr = "10.0.255.0/24";

}  // namespace hawser::host::simulation
