// What users, kubelets and bad luck do. Names are few, so they are used again and again.
#include <utility>

#include "absl/strings/str_cat.h"

#include "host/kube/model/names.h"
#include "test/host/simulation/simulation.h"

namespace hawser::host::simulation {

void Simulation::Churn() {
  const size_t index = dice_.Below(5);
  if (dice_.OneIn(2)) return ChangeService(absl::StrCat("s", index));
  const std::string name = absl::StrCat("n", index);
  cluster_.nodes.contains(name) ? ChangeMachine(name) : AddNode(name, AnyCloud());
}

void Simulation::AddNode(const std::string& name, ModelCloud& cloud) {
  const int serial = ++serial_;
  const std::string prefix = &cloud == &a_ ? "a://" : b_prefix_;
  const std::string id = absl::StrCat(prefix, serial);
  cloud.machines[id] = {name, absl::StrCat("192.168.", serial / 250, ".", serial % 250)};
  kube::Node node = JoiningNode(name);
  node.uid = absl::StrCat("node-", serial);
  node.created = executor_.WallNow();
  node.pod_cidrs = {absl::StrCat("10.0.", serial / 16, ".", serial % 16 * 16, "/28")};
  if (dice_.OneIn(2)) node.provider_id = id;
  homes_.emplace(node.uid, Home{&cloud, id});
  cluster_.Put(node);
}

void Simulation::ChangeMachine(const std::string& name) {
  kube::Node node = cluster_.nodes.at(name);
  const Home& home = homes_.at(node.uid);
  if (!home.alive()) {
    // Nothing but a person removes a Node that never got its providerID.
    if (node.provider_id.empty() || dice_.OneIn(8)) cluster_.RemoveNode(name);
    return;
  }
  const size_t choice = dice_.Below(8);
  const bool stopped = choice < 2;
  home.machine()->state = stopped ? pb::INSTANCE_STATE_STOPPED : pb::INSTANCE_STATE_RUNNING;
  node.ready = choice < 6 ? kube::ConditionStatus::kUnknown : kube::ConditionStatus::kTrue;
  if (choice == 2) home.machine()->state = pb::INSTANCE_STATE_TERMINATED;
  if (choice == 3) home.cloud->machines.erase(home.provider_id);
  if (choice == 4) node.ready = kube::ConditionStatus::kFalse;
  cluster_.Put(node);
}

void Simulation::ChangeService(const std::string& name) {
  const bool exists = cluster_.services.contains(name);
  kube::Service service = exists ? cluster_.services.at(name) : LoadBalancerService(name);
  if (!exists) service.uid = absl::StrCat("service-", ++serial_);
  const size_t choice = exists ? dice_.Below(6) : 2 + dice_.Below(4);
  if (choice == 0) service.deleting = true;
  if (choice == 1) {
    service.spec.type = kube::IsLoadBalancer(service) ? "ClusterIP" : "LoadBalancer";
    service.ingress.clear();
  }
  if (choice == 2) {
    std::map<std::string, std::string> annotations;
    for (const auto [key, value] : service.annotations) annotations.emplace(key, value);
    annotations[std::string(kube::kProviderKey)] = AnyCloud().name();
    service.annotations = kube::StringMap({annotations.begin(), annotations.end()});
  }
  if (choice > 2) ++service.spec.ports.front().port;
  cluster_.Put(service);
}

void Simulation::InjectFault() {
  ModelCloud& cloud = AnyCloud();
  switch (dice_.Below(8)) {
    case 0:
      return Lead();
    case 1:
      return cloud.Crash();
    case 2:  // Credentials can turn wrong under a running plugin.
      if (dice_.OneIn(2)) cloud.Crash();
      cloud.wrong_account = true;
      return cloud.Start();
    case 3:
      return dice_.OneIn(2) ? nodes_.Drop() : services_.Drop();
    default:
      nodes_.CatchUp();
      services_.CatchUp();
      if (std::exchange(cloud.wrong_account, false)) cloud.Crash();
      return cloud.Start();
  }
}

}  // namespace hawser::host::simulation
