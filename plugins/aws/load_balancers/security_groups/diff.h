// Plans the changes to security groups, for every kind of load balancer. Pure.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "plugins/aws/load_balancers/api/types.h"
#include "plugins/aws/load_balancers/network/backends.h"
#include "plugins/aws/load_balancers/plan/plan.h"
#include "plugins/aws/load_balancers/security_groups/node_rules.h"
#include "plugins/aws/load_balancers/spec/spec.h"

namespace hawser::aws::lb {

// The lane that creates the managed group, and then attaches the load balancer's groups.
inline constexpr const char* kGroupsLane = "groups";

// The lane of the steps that edit one shared group.
std::string NodeGroupLane(const std::string& group_id);

// Null if there is none.
const SecurityGroup* FindGroupByName(const SecurityGroups& groups, const std::string& name);
bool HasRuleFrom(const SecurityGroup& group, const std::string& source);

// The security group that is made for one Service.
struct ManagedGroup {
  std::string name;
  std::string description;
  Rules rules;
};

// Creates the group if need be, and makes its rules exactly the wanted ones. Returns its id, or its
// name if it is new. A group of that name with a conflicting cluster tag is an error.
absl::StatusOr<std::string> DiffManagedGroup(const CommonSpec& spec, const ManagedGroup& wanted,
                                             const SecurityGroups& groups, Plan& plan);

// `first` and then the spec's extra groups, without repeats.
std::vector<std::string> WithExtraGroups(std::vector<std::string> first, const CommonSpec& spec);

// The managed group named `name` if it exists, the cluster owns it and the Service does not list it
// among its own groups; else null.
const SecurityGroup* DisposableGroup(const CommonSpec& spec, const SecurityGroups& groups,
                                     const std::string& name);

// Revokes every rule that refers to `group`, and deletes it, once kGroupsLane has detached it. A
// group that is `borrowed` by something else is left whole, with a Warning.
void RetireManagedGroup(const CommonSpec& spec, const SecurityGroup& group, bool borrowed,
                        const SecurityGroups& groups, Plan& plan);

// Adds a step, unless `group` may not be edited or seems to meet `intent` already. With `recheck`
// the step is added even then. Returns the step, or null.
Step* DiffNodeGroup(const CommonSpec& spec, const SecurityGroup& group, RuleIntent intent,
                    Plan& plan, bool recheck = false);

// Calls `visit` for each of the backends' groups, and for each other group unless some backend's
// group is unknown.
void ForEachNodeGroup(const SecurityGroups& groups, const Backends& backends,
                      absl::FunctionRef<void(const SecurityGroup&, bool has_backends)> visit);

// The change that authorizes, or revokes, `rules`.
pb::Change RuleChange(pb::ChangeAction action, absl::string_view group, const Rules& rules);

}  // namespace hawser::aws::lb
