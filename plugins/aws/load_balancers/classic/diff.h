// Compares a Classic ELB with its Service. Pure.
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#include "plugins/aws/load_balancers/api/classic_types.h"
#include "plugins/aws/load_balancers/network/surroundings.h"
#include "plugins/aws/load_balancers/plan/plan.h"
#include "plugins/aws/load_balancers/spec/spec.h"

namespace hawser::aws::lb::classic {

struct Observed {
  // Unset only if AWS says that there is none.
  std::optional<Balancer> balancer;
  // What was not read is not compared.
  std::optional<StringMap> attributes;
  std::optional<StringMap> tags;
  Surroundings around;
  // Why one of those could not be read.
  absl::Status problem;
};

// An error means that nothing may be written.
absl::StatusOr<Plan> Diff(const Spec& spec, const Observed& observed);

}  // namespace hawser::aws::lb::classic
