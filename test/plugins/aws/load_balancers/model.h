#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#include "plugins/aws/load_balancers/classic/diff.h"
#include "plugins/aws/load_balancers/plan/plan.h"
#include "plugins/aws/load_balancers/spec/parse.h"
#include "plugins/aws/load_balancers/v2/observed.h"
#include "test/plugins/aws/load_balancers/fixtures.h"

namespace hawser::aws::lb {

// An account with one Service's resources, on which plans can be carried out. A write that AWS
// would refuse fails the test. A managed group's id is its name, and an ARN is "arn:" and the name.
class Model {
 public:
  struct Failure {
    // Counted from 0; none if negative.
    int step = -1;
    bool takes_effect = false;
  };

  absl::StatusOr<Plan> PlanEnsure(const pb::Service& service) const;
  absl::StatusOr<Plan> PlanDelete(const pb::Service& service) const;
  absl::Status Run(const Plan& plan, Failure failure);
  // Plans and runs, expects both to succeed, and returns the plan.
  Plan Ensure(const pb::Service& service);
  Plan Delete(const pb::Service& service);

  // All that decides where traffic goes, and every resource that exists.
  [[nodiscard]] std::string Dump() const;

  Settings settings = TestSettings();
  Surroundings around = TestSurroundings();
  SecurityGroups groups = *around.groups;
  classic::Observed elb;
  v2::Observed elbv2;
};

}  // namespace hawser::aws::lb
