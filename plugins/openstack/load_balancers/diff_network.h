// The part of a plan that concerns Neutron: the floating IP and the security group. Pure.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "plugins/openstack/load_balancers/plan.h"

namespace hawser::openstack::lb {

// Also sets `plan.address`.
void PlanFloatingIp(const Spec& spec, const State& state, Plan& plan);

// Deletes the floating IP if it was made for a Service and is not to be kept, and says if it does.
bool PlanRelease(const Spec& spec, const Item& floating_ip, Plan& plan);

// The arguments must outlive it.
class GroupDiff {
 public:
  GroupDiff(const BalancerConfig& config, const Spec& spec, const State& state);

  // The steps that let the load balancer reach its members.
  void Open(Plan& plan) const;
  // The steps that take away what it no longer needs, unless one of `lanes` has stopped.
  void Close(const std::vector<std::string>& lanes, Plan& plan) const;

 private:
  void DeleteStaleRules(Plan& plan) const;

  const Spec& spec_;
  const State& state_;
  const bool managed_;
  // If there is none yet, as Neutron will make it.
  GroupState group_;
  // Both by the rule's text.
  std::map<std::string, Json> wanted_rules_;
  std::map<std::string, std::string> rule_ids_;
};

void PlanGroupRemoval(const GroupState& group, Plan& plan);

}  // namespace hawser::openstack::lb
