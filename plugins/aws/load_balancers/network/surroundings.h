#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "plugins/aws/load_balancers/api/types.h"
#include "plugins/aws/load_balancers/network/backends.h"

namespace hawser::aws::lb {

// What was observed around a load balancer, of whichever kind.
struct Surroundings {
  std::string vpc_id;
  // All of the VPC's. Never null.
  std::shared_ptr<const SecurityGroups> groups;
  std::shared_ptr<const std::vector<Subnet>> subnets;
  // The ids that the annotation or discovery gives now, in order. Empty if they were not looked
  // for.
  absl::StatusOr<std::vector<std::string>> chosen_subnets = std::vector<std::string>();
  Backends backends;
  // The Service no longer wants its managed group, but something else uses it.
  bool managed_group_borrowed = false;
};

}  // namespace hawser::aws::lb
