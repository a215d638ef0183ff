// The rules that let a load balancer reach its backends. They live in the backends' own security
// groups, beside the operator's rules and those of every other load balancer. Pure.
#pragma once

#include <map>
#include <set>
#include <string>

#include "plugins/aws/load_balancers/security_groups/rules.h"

namespace hawser::aws::lb {

// The descriptions that mark a rule as a load balancer's.
std::string ClientRuleDescription(const std::string& balancer);
std::string HealthRuleDescription(const std::string& balancer);
std::string BackendRuleDescription(const std::string& balancer);

bool HasRuleOfBalancer(const Rules& rules, const std::string& balancer);

// What one load balancer wants of one group. Rules with its descriptions that are not wanted go.
struct RuleIntent {
  std::string balancer;
  Rules wanted;
  // `wanted` is not needed if the group has any rule from one of these groups.
  std::set<std::string> satisfied_by;
  // The client rules admit the health checks too. Health rules that exist are left alone.
  bool keep_health_rules = false;
  // The ports that the load balancer ceases to probe in this group.
  std::set<int> released_probes;
  // Groups from which the plain all-traffic rule goes.
  std::set<std::string> released_sources;
  // A group that is about to be deleted: every rule from it goes.
  std::string doomed_source;

  bool operator==(const RuleIntent&) const = default;
};

// The ports that each load balancer probes, by its name.
using Probes = std::map<std::string, std::set<int>>;

// The edit that makes `rules`, of the group `group_id`, meet `intent`.
//
// A group holds a permission only once, so NLBs that probe the same port share one health rule,
// described as the first one's. It stays while another NLB with a client rule here probes that
// port, and the last one to leave revokes it. The path MTU rules, which all NLBs share, follow the
// client rules.
RuleEdit DiffNodeRules(const std::string& group_id, const Rules& rules, const RuleIntent& intent,
                       const Probes& probes);

// Whether the result of DiffNodeRules can depend on `probes`, which are costly to read.
bool DependsOnProbes(const std::string& group_id, const Rules& rules, const RuleIntent& intent);

}  // namespace hawser::aws::lb
