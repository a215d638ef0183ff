// The result of a diff: the writes that bring the cloud to what a Service asks for.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "absl/strings/string_view.h"

#include "hawser/cloud/change_plan.h"
#include "plugins/aws/load_balancers/api/classic_types.h"
#include "plugins/aws/load_balancers/api/v2_types.h"
#include "plugins/aws/load_balancers/plan/notice.h"
#include "plugins/aws/load_balancers/security_groups/operations.h"

namespace hawser::aws::lb {

using Operation = std::variant<groups::Operation, classic::Operation, v2::Operation>;
using Step = cloud::Step<Operation>;

struct Plan : cloud::Plan<Operation> {
  // Differences that only the Service's opt-in corrects, and those that no call can.
  std::vector<std::string> drift;
  std::vector<std::string> permanent_drift;
};

// Adds the one Warning that stands for the plan's drift, if it has any.
void ReportDrift(Plan& plan);

// The keys of `actual` that are not wanted, leaving out those of AWS and of Kubernetes.
StringSet SurplusTags(const StringMap& wanted, const StringMap& actual);

absl::string_view SchemeName(bool internal);

}  // namespace hawser::aws::lb
