// Plans the deletion of all that was made for a Service, of whichever kind. Pure.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"

#include "plugins/aws/load_balancers/api/classic_types.h"
#include "plugins/aws/load_balancers/api/v2_types.h"
#include "plugins/aws/load_balancers/plan/plan.h"
#include "plugins/aws/load_balancers/spec/spec.h"

namespace hawser::aws::lb::removal {

struct Observed {
  std::optional<classic::Balancer> classic;
  std::optional<v2::Balancer> v2;
  bool deletion_protected = false;
  // The Service's own, attached or not.
  std::vector<v2::TargetGroup> target_groups;
  // All of the VPC's. Never null.
  std::shared_ptr<const SecurityGroups> groups;
  // The Service's managed groups that something else uses.
  StringSet borrowed_groups;
};

// The order lets a deletion that is cut short be finished later: each resource goes before whatever
// it is found by. An error means that nothing may be written.
absl::StatusOr<Plan> Diff(const CommonSpec& spec, const Observed& observed);

}  // namespace hawser::aws::lb::removal
