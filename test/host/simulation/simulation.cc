#include "test/host/simulation/simulation.h"

#include "absl/strings/str_replace.h"

namespace hawser::host::simulation {

Simulation::Simulation(uint64_t seed, Sabotage sabotage)
    : sabotage_(sabotage),
      dice_(seed),
      // In half of the runs the two are accounts of one cloud.
      b_prefix_(seed % 2 == 0 ? "a://" : "b://"),
      a_(executor_, dice_, witness_, "a", "a://"),
      b_(executor_, dice_, witness_, "b", b_prefix_) {
  cluster_.watch_lag = absl::ZeroDuration();
  for (ModelCloud* cloud : {&a_, &b_}) {
    cloud->calls_stopped_terminated = sabotage == Sabotage::kStoppedIsCalledTerminated;
    cloud->only_pretends_to_delete = sabotage == Sabotage::kDeletesOnlyPretend;
  }
  if (sabotage == Sabotage::kAddressesAreWiped) {
    api_.tamper = [](std::string& patch) {
      absl::StrReplaceAll({{R"("spec":)", R"("status":{"addresses":[]},"spec":)"}}, &patch);
    };
  }

  kube::Node node =
      ReadyNode(kForeign, sabotage == Sabotage::kForeignNodeLooksOwned ? "a" : "metal");
  node.ready = kube::ConditionStatus::kUnknown;
  node.pod_cidrs = {kForeignPodCidr};
  cluster_.Put(node);
  a_.routes[kForeignPodCidr] = kForeign;
  kube::Service service = LoadBalancerService(kForeign);
  service.spec.load_balancer_class = "example.com/other";
  cluster_.Put(service);
  Watch();
}

std::string Simulation::Run(int steps) {
  // Only a plugin that has a Ready Node can be shown to be blind.
  dice_.faults = false;
  for (ModelCloud* cloud : {&a_, &b_}) {
    AddNode("anchor-" + cloud->name(), *cloud);
    cloud->Start();
  }
  Lead();
  Wait(absl::Seconds(1));

  dice_.faults = true;
  for (int step = 0; step < steps && violation_.empty(); ++step) {
    dice_.OneIn(5) ? InjectFault() : Churn();
    executor_.RunUntilIdle();
    nodes_.Send();
    services_.Send();
    Wait(dice_.UpTo(dice_.OneIn(4) ? absl::Seconds(6) : absl::Milliseconds(100)));
  }

  dice_.faults = false;
  for (ModelCloud* cloud : {&a_, &b_}) {
    if (std::exchange(cloud->wrong_account, false)) cloud->Crash();
    cloud->Start();
  }
  if (!nodes_.cache.health().ok()) nodes_.CatchUp();
  if (!services_.cache.health().ok()) services_.CatchUp();
  // Longer than any backoff, and shorter than the check for drift, which must not be needed.
  const absl::Time limit = executor_.Now() + absl::Minutes(7);
  do {
    Wait(absl::Seconds(20));
  } while (violation_.empty() && !WhatIsUnsettled().empty() && executor_.Now() < limit);
  if (const std::string unsettled = WhatIsUnsettled(); !unsettled.empty()) {
    Violation("it does not converge: " + unsettled);
  }
  return violation_;
}

void Simulation::Wait(absl::Duration duration) {
  executor_.RunFor(duration);
  CheckClouds();
}

// A new leader remembers nothing. As in the host, its watches catch up before it acts.
void Simulation::Lead() {
  manager_.reset();
  if (sabotage_ != Sabotage::kOldLeaderIsNotFenced) {
    for (ModelCloud* cloud : {&a_, &b_}) cloud->Fence();
  }
  executor_.RunFor(absl::Milliseconds(100));
  nodes_.CatchUp();
  services_.CatchUp();
  const ManagedCluster managed{
      .nodes = nodes_.cache,
      .service_inputs = {services_.cache, cluster_.slice_cache, [] {}, pods_, [] {}, config_maps_},
      .api = [this](auto) -> kube::Api& { return api_; },
      .events = [this](auto, auto) -> kube::EventRecorder& { return cluster_; }};
  ManagerSettings settings{.node = NodeControllerSettings(),
                           .lifecycle = LifecycleControllerSettings(),
                           .service = ServiceControllerSettings{.policy = {.default_plugin = 0}},
                           .route = RouteControllerSettings{{*Cidr::Parse("10.0.0.0/16")}},
                           .seed = dice_.Below(1000)};
  settings.lifecycle->not_found_grace = absl::Seconds(10);
  manager_ =
      std::make_unique<Manager>(executor_, managed, std::vector<Plugin*>{&a_, &b_}, settings);
}

}  // namespace hawser::host::simulation
