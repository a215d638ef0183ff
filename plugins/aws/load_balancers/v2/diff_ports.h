#pragma once

#include "plugins/aws/load_balancers/plan/plan.h"
#include "plugins/aws/load_balancers/spec/spec.h"
#include "plugins/aws/load_balancers/v2/observed.h"

namespace hawser::aws::lb::v2 {

// The part of Diff() for listeners, target groups and targets. Returns the names of the target
// groups that stay.
StringSet DiffPorts(const Spec& spec, const Observed& observed, Plan& plan);

// Deletes the Service's other target groups. AWS may make that wait, so it belongs at a plan's end.
void DeleteUnusedGroups(const Observed& observed, const StringSet& kept, Plan& plan);

}  // namespace hawser::aws::lb::v2
