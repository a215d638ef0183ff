#include "plugins/aws/load_balancers/network/survey.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hawser/base/status.h"

namespace hawser::aws::lb {

Account::Account(const Cluster& cluster)
    : settings{.cluster_id = cluster.tags.id,
               .cluster_tags = cluster.tags.ForNewResource(),
               .vpc_id = cluster.vpc_id,
               .fallback_subnet = cluster.fallback_subnet_id,
               .edit_node_groups = !cluster.config.disable_security_group_ingress,
               .shared_classic_group = cluster.config.elb_security_group,
               .managed_nlb_groups = cluster.config.managed_nlb_security_groups,
               .serve_external = cluster.config.serve_external_load_balancers,
               .shared_probe = cluster.config.shared_health_probe,
               .shared_probe_port = cluster.config.shared_health_probe_port,
               .shared_probe_path = cluster.config.shared_health_probe_path},
      ec2(cluster),
      classic(cluster.elb),
      v2(cluster.elbv2) {}

Survey::Survey(const Account& account, Memory& memory, sdk::CallContext& call,
               std::vector<Candidate> candidates)
    : account_(account), memory_(memory), call_(call), candidates_(std::move(candidates)) {}

Survey::Shared<SecurityGroups> Survey::Groups() {
  return groups_.Get(call_, [&] { return account_.ec2.Groups(call_); });
}

Survey::Shared<std::vector<Subnet>> Survey::Subnets() {
  return subnets_.Get(call_, [&] { return account_.ec2.Subnets(call_); });
}

Survey::Shared<Topology> Survey::VpcTopology() {
  return topology_.Get(call_, [&]() -> absl::StatusOr<Topology> {
    HAWSER_ASSIGN_OR_RETURN(const auto subnets, Subnets());
    Topology topology{.subnets = *subnets, .fallback_subnet = account_.settings.fallback_subnet};
    HAWSER_ASSIGN_OR_RETURN(topology.route_tables, account_.ec2.RouteTables(call_));
    HAWSER_ASSIGN_OR_RETURN(topology.special_zones, account_.ec2.SpecialZones(call_));
    return topology;
  });
}

Survey::Shared<std::vector<v2::TargetGroup>> Survey::TargetGroups() {
  return target_groups_.Get(call_, [&] { return account_.v2.AllTargetGroups(call_); });
}

Survey::Shared<Machines> Survey::NodeMachines(bool may_recall) {
  cloud::SharedValue<Machines>& value = may_recall ? recalled_machines_ : fresh_machines_;
  return value.Get(call_, [&]() -> absl::StatusOr<Machines> {
    StringSet ids;
    for (const Candidate& candidate : candidates_) ids.insert(candidate.instance_id);
    Machines machines = may_recall ? memory_.RecallMachines(ids) : Machines();
    for (const auto& [id, machine] : machines) ids.erase(id);
    HAWSER_ASSIGN_OR_RETURN(Machines found, account_.ec2.MachinesById(call_, ids));
    memory_.RememberMachines(ids, found);
    machines.merge(found);
    return machines;
  });
}

std::optional<Rules> Survey::RehearsedRules(const std::string& group_id) const {
  const absl::MutexLock lock(&mutex_);
  const auto found = rehearsed_.find(group_id);
  if (found == rehearsed_.end()) return std::nullopt;
  return found->second;
}

void Survey::Rehearse(const std::string& group_id, Rules rules) {
  const absl::MutexLock lock(&mutex_);
  rehearsed_[group_id] = std::move(rules);
}

}  // namespace hawser::aws::lb
