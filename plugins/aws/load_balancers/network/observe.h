// The reads that are the same for every kind of load balancer.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "plugins/aws/load_balancers/network/surroundings.h"
#include "plugins/aws/load_balancers/network/survey.h"
#include "plugins/aws/load_balancers/spec/spec.h"

namespace hawser::aws::lb {

struct SurroundingsWanted {
  // Whether to choose subnets. A bad annotation is an error; a failed discovery is only recorded.
  bool subnets = true;
  bool ip_targets = false;
};

absl::StatusOr<Surroundings> ObserveSurroundings(const Job& job, const CommonSpec& spec,
                                                 SurroundingsWanted wanted);

// For a managed group that is no longer wanted: finds out whether it may be deleted.
absl::Status ObserveFormerGroup(const Job& job, const CommonSpec& spec, const std::string& name,
                                Surroundings& around);

// Whether an instance, or a load balancer other than `balancer`, has the security group.
absl::StatusOr<bool> IsGroupUsedElsewhere(const Job& job, const std::string& group_id,
                                          const std::string& balancer);

// `present` is the type of the load balancer that exists.
absl::Status KindCannotChange(const CommonSpec& spec, absl::string_view present);

}  // namespace hawser::aws::lb
