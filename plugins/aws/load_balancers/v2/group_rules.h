// The security group rules that an NLB or ALB needs. Pure.
#pragma once

#include <set>
#include <string>

#include "plugins/aws/load_balancers/network/backends.h"
#include "plugins/aws/load_balancers/security_groups/diff.h"
#include "plugins/aws/load_balancers/security_groups/node_rules.h"
#include "plugins/aws/load_balancers/spec/spec.h"

namespace hawser::aws::lb::v2 {

ManagedGroup WantedManagedGroup(const Spec& spec);

// The ports that health checks go to, for instance targets.
std::set<int> ProbedPorts(const Spec& spec);

// For a Node's group, as cloud-provider-aws has it: clients by their ranges, since an NLB keeps
// their addresses, and health checks from the ranges of the NLB's subnets.
RuleIntent RangeRules(const Spec& spec, const StringSet& subnet_ranges);

// For a backend's group under a native spec: each port in use there, from the managed group.
RuleIntent SourceGroupRules(const Spec& spec, const Backends& backends,
                            const std::string& backend_group, const std::string& managed_group);

}  // namespace hawser::aws::lb::v2
