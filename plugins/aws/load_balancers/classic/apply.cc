#include "plugins/aws/load_balancers/classic/apply.h"

#include <string>
#include <variant>

#include "absl/status/statusor.h"

#include "plugins/aws/load_balancers/api/errors.h"

namespace hawser::aws::lb::classic {

absl::Status Writer::Apply(Operation operation) {
  auto* create = std::get_if<Create>(&operation);
  if (create != nullptr) create->groups = groups_.Resolve(create->groups);
  if (auto* set = std::get_if<SetGroups>(&operation)) set->groups = groups_.Resolve(set->groups);
  const absl::StatusOr<std::string> reply = api_.Send(job_.context, name_, operation);
  if (create != nullptr && reply.ok()) new_dns_name_ = *reply;
  return Interpret(operation, reply.status());
}

absl::Status Writer::Interpret(const Operation& operation, const absl::Status& status) const {
  if (HasCode(status, {"DuplicateLoadBalancerName", "DuplicateListener"})) {
    return LookAgain("load balancer " + name_);
  }
  if (std::holds_alternative<Register>(operation) && HasCode(status, {"InvalidInstance"})) {
    // One has stopped since it was read. The next attempt leaves it out.
    job_.survey.memory().ForgetMachines();
    return absl::UnavailableError(status.message());
  }
  // A policy's name says what it holds, so one that exists is the same.
  return Tolerating(status, "DuplicatePolicyName");
}

}  // namespace hawser::aws::lb::classic
