#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "host/controllers/service/lazy_watch.h"
#include "host/kube/model/store.h"
#include "host/providers/plugin.h"

namespace hawser::host {

using PodPtr = kube::Store<kube::Pod>::Ptr;
// The Pods whose gates a plugin was shown, by name.
using GatedPods = std::map<std::string, PodPtr>;

// A gate to set on a Pod.
struct GateChange {
  PodPtr pod;
  kube::Condition condition;
};

// Fails if the plugin sets a gate that it was not shown. Pure.
absl::StatusOr<std::vector<GateChange>> ReadGateChanges(
    const std::vector<pb::PodCondition>& conditions, const GatedPods& shown, const Plugin& plugin);

// The readiness gates of a Service's Pods, for plugins that hold a Pod back until their load
// balancer has it. For the executor's thread only.
class ReadinessGates {
 public:
  // `changed` is given the key of a Service whose gates may have changed.
  ReadinessGates(kube::Store<kube::Pod>& pods, std::function<void()> start_watch,
                 const kube::Store<kube::EndpointSlice>& slices, const ServiceChanged& changed);

  // Adds the gates that the plugin asked for, if it asked for any. Fails until the Pods are read.
  absl::StatusOr<GatedPods> Fill(const Plugin& plugin, const kube::Service& service,
                                 pb::Endpoints& endpoints);

  [[nodiscard]] bool loading() const { return watch_.loading(); }

 private:
  void PodChanged(const kube::Pod& pod) const;

  kube::Store<kube::Pod>& pods_;
  const kube::Store<kube::EndpointSlice>& slices_;
  const ServiceChanged changed_;
  LazyWatch<kube::Pod> watch_;
  Subscription subscription_;
};

}  // namespace hawser::host
