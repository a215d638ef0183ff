#pragma once

#include <vector>

#include "absl/status/statusor.h"

#include "plugins/aws/load_balancers/api/v2_types.h"
#include "plugins/aws/load_balancers/network/survey.h"
#include "plugins/aws/load_balancers/spec/names.h"

namespace hawser::aws::lb::v2 {

// Whether a target group is worth a closer look: the Service's load balancer uses it, or it is idle
// and its name could be one of the Service's.
bool MayBelongTo(const Names& names, const TargetGroup& group);

// The names of those `groups` that were made for the job's Service and that no other load balancer
// uses. The proof is the hash in the name, or else the tags.
absl::StatusOr<StringSet> OwnTargetGroups(const Job& job, const Names& names,
                                          const std::vector<TargetGroup>& groups);

}  // namespace hawser::aws::lb::v2
