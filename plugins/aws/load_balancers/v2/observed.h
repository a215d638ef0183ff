// What was read about an NLB or ALB.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/status/status.h"

#include "plugins/aws/load_balancers/api/v2_types.h"
#include "plugins/aws/load_balancers/network/surroundings.h"
#include "plugins/aws/load_balancers/spec/spec.h"

namespace hawser::aws::lb::v2 {

struct ObservedGroup : TargetGroup {
  // Without those that are draining.
  Targets targets;
  std::optional<StringMap> attributes;
  // It is this Service's, and may be deleted. Looked into only for a group that no port needs.
  bool ours = false;
};

// What is optional here and was not read is not compared.
struct Observed {
  // The group that serves `port` without being replaced: the one that its listener forwards to,
  // whatever its name, or else a leftover with the right name. Null if there is none.
  [[nodiscard]] const ObservedGroup* GroupFor(const Spec& spec, const Port& port) const;
  // Null if there is none.
  [[nodiscard]] const ObservedGroup* GroupByArn(const std::string& arn) const;

  // Unset only if AWS says that there is none.
  std::optional<Balancer> balancer;
  std::optional<StringMap> attributes;
  // By port.
  std::map<int, Listener> listeners;
  // By name: those of the listeners, and those that may be leftovers of this Service.
  std::map<std::string, ObservedGroup> target_groups;
  // By ARN: of the load balancer, its listeners and its target groups.
  std::map<std::string, StringMap> tags;
  Surroundings around;
  // Why something optional could not be read.
  absl::Status problem;
};

}  // namespace hawser::aws::lb::v2
