#include "plugins/aws/load_balancers/plan/plan.h"

#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace hawser::aws::lb {

void ReportDrift(Plan& plan) {
  if (plan.drift.empty() && plan.permanent_drift.empty()) return;
  std::string message = "The load balancer differs from the Service and is left as it is.";
  if (!plan.permanent_drift.empty()) {
    absl::StrAppend(&message,
                    " Recreate the Service to change: ", absl::StrJoin(plan.permanent_drift, "; "),
                    ".");
  }
  if (!plan.drift.empty()) {
    absl::StrAppend(&message, " Set the annotation ", kReconcileDriftAnnotation,
                    " to \"true\" to change: ", absl::StrJoin(plan.drift, "; "), ".");
  }
  plan.notices.push_back({kLoadBalancerDrift, std::move(message)});
}

StringSet SurplusTags(const StringMap& wanted, const StringMap& actual) {
  StringSet keys;
  for (const auto& [key, value] : actual) {
    const bool reserved = absl::StartsWith(key, "aws:") ||
                          absl::StartsWith(key, "kubernetes.io/") || key == "KubernetesCluster";
    if (!reserved && !wanted.contains(key)) keys.insert(key);
  }
  return keys;
}

absl::string_view SchemeName(bool internal) { return internal ? "internal" : "internet-facing"; }

}  // namespace hawser::aws::lb
