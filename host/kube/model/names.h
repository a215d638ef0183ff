// Well-known keys on Kubernetes objects, and tests for them.
#pragma once

#include <algorithm>

#include "absl/strings/string_view.h"

#include "host/kube/model/objects.h"

namespace hawser::kube {

// Hawser's own marks. They are stored on users' objects, so they never change.
inline constexpr absl::string_view kHawserPrefix = "hawser/";
inline constexpr absl::string_view kProviderKey = "hawser/provider";
inline constexpr absl::string_view kNoProvider = "none";
inline constexpr absl::string_view kOwnerAnnotation = "hawser/owner";
inline constexpr absl::string_view kLoadBalancerCondition = "hawser/LoadBalancerReady";
inline constexpr absl::string_view kPodCidrClaimAnnotation = "hawser/pod-cidr-claim";

inline constexpr absl::string_view kUninitializedTaint =
    "node.cloudprovider.kubernetes.io/uninitialized";
inline constexpr absl::string_view kShutdownTaint = "node.cloudprovider.kubernetes.io/shutdown";
inline constexpr absl::string_view kOutOfServiceTaint = "node.kubernetes.io/out-of-service";
inline constexpr absl::string_view kAutoscalerTaint = "ToBeDeletedByClusterAutoscaler";
inline constexpr absl::string_view kProvidedNodeIp = "alpha.kubernetes.io/provided-node-ip";
inline constexpr absl::string_view kRegionLabel = "topology.kubernetes.io/region";
inline constexpr absl::string_view kBetaRegionLabel = "failure-domain.beta.kubernetes.io/region";
inline constexpr absl::string_view kZoneLabel = "topology.kubernetes.io/zone";
inline constexpr absl::string_view kBetaZoneLabel = "failure-domain.beta.kubernetes.io/zone";
inline constexpr absl::string_view kExcludeFromLoadBalancersLabel =
    "node.kubernetes.io/exclude-from-external-load-balancers";
inline constexpr absl::string_view kCleanupFinalizer =
    "service.kubernetes.io/load-balancer-cleanup";

inline bool HasTaint(const Node& node, absl::string_view key) {
  return std::any_of(node.taints.begin(), node.taints.end(),
                     [key](const Taint& taint) { return taint.key == key; });
}

inline bool IsUninitialized(const Node& node) { return HasTaint(node, kUninitializedTaint); }
inline bool IsReady(const Node& node) { return node.ready == ConditionStatus::kTrue; }

inline absl::string_view RegionOf(const Node& node) {
  return node.labels.Find(kRegionLabel).value_or(node.labels.Get(kBetaRegionLabel));
}

inline absl::string_view ZoneOf(const Node& node) {
  return node.labels.Find(kZoneLabel).value_or(node.labels.Get(kBetaZoneLabel));
}

inline bool HasFinalizer(const Service& service, absl::string_view finalizer) {
  return std::find(service.finalizers.begin(), service.finalizers.end(), finalizer) !=
         service.finalizers.end();
}

inline bool IsLoadBalancer(const Service& service) { return service.spec.type == "LoadBalancer"; }

}  // namespace hawser::kube
