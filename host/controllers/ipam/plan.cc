#include "host/controllers/ipam/plan.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "host/controllers/common/pod_cidrs.h"
#include "host/kube/model/names.h"

namespace hawser::host {
namespace {

std::vector<std::string> TextsOf(const std::vector<Cidr>& cidrs) {
  std::vector<std::string> texts;
  texts.reserve(cidrs.size());
  for (const Cidr& cidr : cidrs) texts.push_back(cidr.ToString());
  return texts;
}

Patch PlanPodCidrs(const kube::Node& node, const std::vector<Cidr>& cidrs) {
  Patch patch = PlanWithdrawal(node);
  patch.SetSpec("podCIDR", cidrs.front().ToString());
  patch.SetSpec("podCIDRs", TextsOf(cidrs));
  return patch;
}

}  // namespace

std::vector<Cidr> ClaimOf(const kube::Node& node) {
  return CidrsAmong(
      absl::StrSplit(node.pod_cidr_claim, absl::MaxSplits(',', 2), absl::SkipEmpty()));
}

std::string JoinCidrs(const std::vector<Cidr>& cidrs) { return absl::StrJoin(TextsOf(cidrs), ","); }

Patch PlanAllocation(const kube::Node& node, const std::vector<Cidr>& cidrs) {
  const std::string claim = JoinCidrs(cidrs);
  if (node.pod_cidr_claim == claim) return PlanPodCidrs(node, cidrs);
  Patch patch(kube::Subresource::kNone);
  patch.SetAnnotation({}, kube::kPodCidrClaimAnnotation, claim);
  return patch;
}

Patch PlanWithdrawal(const kube::Node& node) {
  Patch patch(kube::Subresource::kNone);
  if (!node.pod_cidr_claim.empty()) {
    patch.SetAnnotation({{kube::kPodCidrClaimAnnotation, node.pod_cidr_claim}},
                        kube::kPodCidrClaimAnnotation, std::nullopt);
  }
  return patch;
}

bool AwaitsNetwork(const kube::Node& node) {
  return node.network_unavailable == kube::ConditionStatus::kAbsent ||
         (node.network_unavailable == kube::ConditionStatus::kTrue &&
          node.network_unavailable_reason == "NoRouteCreated");
}

Patch PlanNetworkAvailable(const kube::Node& node, absl::Time now) {
  Patch patch(kube::Subresource::kStatus);
  if (AwaitsNetwork(node)) {
    patch.SetNodeCondition({.type = "NetworkUnavailable",
                            .status = kube::ConditionStatus::kFalse,
                            .reason = "RouteCreated",
                            .message = "The cloud delivers the pod CIDRs to the instance"},
                           now);
  }
  return patch;
}

}  // namespace hawser::host
