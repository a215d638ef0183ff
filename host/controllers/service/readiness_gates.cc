#include "host/controllers/service/readiness_gates.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "host/providers/convert.h"

namespace hawser::host {
namespace {

bool AsksForGate(const Plugin& plugin, absl::string_view type) {
  const auto& prefixes = plugin.description()->inputs().readiness_gate_prefixes();
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [type](const std::string& prefix) { return absl::StartsWith(type, prefix); });
}

}  // namespace

absl::StatusOr<std::vector<GateChange>> ReadGateChanges(
    const std::vector<pb::PodCondition>& conditions, const GatedPods& shown, const Plugin& plugin) {
  std::vector<GateChange> changes;
  for (const pb::PodCondition& asked : conditions) {
    HAWSER_ASSIGN_OR_RETURN(kube::Condition condition, ConditionFromProto(asked.condition()));
    const auto pod = shown.find(asked.pod_name());
    const auto named = [&condition](const kube::Condition& gate) {
      return gate.type == condition.type;
    };
    if (pod == shown.end() || !AsksForGate(plugin, condition.type) ||
        std::none_of(pod->second->readiness_gates.begin(), pod->second->readiness_gates.end(),
                     named)) {
      return absl::InvalidArgumentError(absl::StrCat("it sets the readiness gate ", condition.type,
                                                     " of Pod ", asked.pod_name().substr(0, 253),
                                                     ", which it was not shown"));
    }
    changes.push_back({pod->second, std::move(condition)});
  }
  return changes;
}

ReadinessGates::ReadinessGates(kube::Store<kube::Pod>& pods, std::function<void()> start_watch,
                               const kube::Store<kube::EndpointSlice>& slices,
                               const ServiceChanged& changed)
    : pods_(pods),
      slices_(slices),
      changed_(changed),
      watch_(pods, "Pods", std::move(start_watch), changed),
      subscription_(pods.OnChange([this](const PodPtr& /*before*/, const PodPtr& after) {
        if (after != nullptr && !after->readiness_gates.empty() && pods_.synced())
          PodChanged(*after);
      })) {}

void ReadinessGates::PodChanged(const kube::Pod& pod) const {
  const auto is_the_pod = [&pod](const kube::EndpointSlice::Endpoint& endpoint) {
    return endpoint.pod_name == pod.name;
  };
  const auto& slices = slices_.objects();
  for (auto entry = slices.lower_bound(absl::StrCat(pod.ns, "/"));
       entry != slices.end() && entry->second->ns == pod.ns; ++entry) {
    const kube::EndpointSlice& slice = *entry->second;
    if (std::any_of(slice.endpoints.begin(), slice.endpoints.end(), is_the_pod)) {
      changed_(absl::StrCat(slice.ns, "/", slice.service_name));
    }
  }
}

absl::StatusOr<GatedPods> ReadinessGates::Fill(const Plugin& plugin, const kube::Service& service,
                                               pb::Endpoints& endpoints) {
  GatedPods shown;
  if (plugin.description()->inputs().readiness_gate_prefixes().empty()) return shown;
  HAWSER_RETURN_IF_ERROR(watch_.Require(service.key()));
  for (pb::Endpoint& endpoint : *endpoints.mutable_items()) {
    const PodPtr pod = pods_.Find(absl::StrCat(service.ns, "/", endpoint.pod_name()));
    if (pod == nullptr) continue;
    for (const kube::Condition& gate : pod->readiness_gates) {
      if (!AsksForGate(plugin, gate.type)) continue;
      ToProto(gate, endpoint.add_readiness_gates());
      endpoint.set_containers_ready(pod->containers_ready);
      shown.emplace(pod->name, pod);
    }
  }
  return shown;
}

}  // namespace hawser::host
