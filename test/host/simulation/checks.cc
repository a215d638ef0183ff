// The promises, held against the true state of the cluster and the clouds.
#include <algorithm>

#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"
#include "host/kube/model/names.h"
#include "test/host/simulation/simulation.h"

namespace hawser::host::simulation {

void Simulation::Violation(const std::string& what) {
  if (!violation_.empty()) return;
  violation_ = absl::StrCat(what, ", after ", absl::FormatDuration(executor_.Now() - began_));
  LogError(violation_);
}

void Simulation::Watch() {
  executor_.RunUntilIdle();
  witness_.violation = [this](const std::string& what) { Violation(what); };
  witness_.route_deleted = [this](const std::string& destination) {
    for (const auto& [name, node] : cluster_.nodes) {
      if (node.pod_cidrs.front() != destination) continue;
      Violation(name == kForeign ? "a foreign route was deleted"
                                 : "the route of " + node.uid + " was deleted");
    }
  };
  subscriptions_.push_back(cluster_.node_cache.OnChange(
      [this](const NodePtr& before, const NodePtr& after) { CheckNode(before, after); }));
  subscriptions_.push_back(cluster_.service_cache.OnChange([this](const ServicePtr& before,
                                                                  const ServicePtr& after) {
    if (after != nullptr) {
      LogInfo("The Service is now", {{"service", after->name},
                                     {"uid", after->uid},
                                     {"type", after->spec.type},
                                     {"deleting", after->deleting ? "yes" : "no"},
                                     {"finalizers", after->finalizers.size()},
                                     {"provider", after->annotations.Get(kube::kProviderKey)},
                                     {"owner", after->annotations.Get(kube::kOwnerAnnotation)}});
    }
    if (before != nullptr && before->name == kForeign) Violation("a foreign Service was changed");
    CheckClouds();
  }));
}

void Simulation::CheckNode(const NodePtr& before, const NodePtr& after) {
  const kube::Node& node = after == nullptr ? *before : *after;
  if (node.name == kForeign) return Violation("a foreign Node was changed");
  const Home& home = homes_.at(node.uid);
  if (after == nullptr) {
    if (home.alive()) Violation("the Node of a living instance was deleted: " + node.uid);
  } else if (!kube::IsUninitialized(node)) {
    if (node.addresses.empty())
      Violation("a Node was untainted without its addresses: " + node.uid);
    if (node.provider_id != home.provider_id)
      Violation("a Node got another's providerID: " + node.uid);
  }
}

void Simulation::CheckClouds() {
  for (const ModelCloud* cloud : {&a_, &b_}) {
    for (const auto& [uid, backends] : cloud->load_balancers) {
      const auto holds = [&uid = uid](const auto& entry) {
        return entry.second.uid == uid && kube::HasFinalizer(entry.second, kube::kCleanupFinalizer);
      };
      if (std::none_of(cluster_.services.begin(), cluster_.services.end(), holds)) {
        Violation("a load balancer exists with no finalizer: " + uid);
      }
      if (cloud == &a_ && b_.load_balancers.contains(uid)) Violation("both clouds serve " + uid);
      if (std::count(backends.begin(), backends.end(), kForeign) > 0) {
        Violation("a foreign Node was made a backend");
      }
    }
  }
}

std::string Simulation::WhatIsUnsettled() {
  for (ModelCloud* cloud : {&a_, &b_}) {
    std::map<std::string, std::string> routes;
    if (cloud == &a_) routes[kForeignPodCidr] = kForeign;
    std::vector<std::string> backends;
    for (const auto& [name, node] : cluster_.nodes) {
      if (name == kForeign || homes_.at(node.uid).cloud != cloud) continue;
      const Home& home = homes_.at(node.uid);
      if (!home.alive()) {
        // With no providerID or no region, nothing can prove it gone, and a person must remove it.
        if (kube::IsUninitialized(node)) cluster_.RemoveNode(std::string(name));
        return "a dead machine keeps its Node";
      }
      const bool stopped = home.machine()->state == pb::INSTANCE_STATE_STOPPED;
      if (kube::IsUninitialized(node)) return node.uid + " is not initialised";
      if (stopped && !kube::HasTaint(node, kube::kShutdownTaint))
        return node.uid + " lacks the shutdown taint";
      if (kube::IsReady(node) && !node.taints.empty()) return node.uid + " is still tainted";
      if (node.network_unavailable != kube::ConditionStatus::kFalse)
        return node.uid + " has no network";
      routes[node.pod_cidrs.front()] = name;
      backends.push_back(name);
    }
    if (cloud->routes != routes) return "the routes of " + cloud->name() + " are wrong";

    std::map<std::string, std::vector<std::string>> wanted;
    for (const auto& [name, service] : cluster_.services) {
      if (name == kForeign) continue;
      if (service.deleting || !kube::IsLoadBalancer(service)) {
        if (!service.finalizers.empty()) return service.uid + " is not released";
        continue;
      }
      const std::string owner(service.annotations.Find(kube::kProviderKey).value_or("a"));
      if (owner != cloud->name()) continue;
      wanted[service.uid] = backends;
      if (service.ingress.size() != 1 ||
          service.ingress.front().hostname != absl::StrCat(service.uid, ".", owner)) {
        return service.uid + " lacks its address";
      }
    }
    if (cloud->load_balancers != wanted)
      return "the load balancers of " + cloud->name() + " are wrong";
  }
  return "";
}

}  // namespace hawser::host::simulation
