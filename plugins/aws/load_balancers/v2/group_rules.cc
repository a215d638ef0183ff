#include "plugins/aws/load_balancers/v2/group_rules.h"

#include <set>
#include <string>
#include <vector>

namespace hawser::aws::lb::v2 {
namespace {

// EC2's names for what carries a listener's or a target group's protocol.
std::vector<std::string> Transports(const std::string& protocol) {
  if (protocol == "TCP_UDP") return {"tcp", "udp"};
  return {protocol == "UDP" ? "udp" : "tcp"};
}

}  // namespace

ManagedGroup WantedManagedGroup(const Spec& spec) {
  ManagedGroup group{.name = spec.names.v2_group,
                     .description = "[k8s] Managed SecurityGroup for LoadBalancer"};
  // Beside the Service's own groups it admits nobody, and only identifies the load balancer.
  if (!spec.security_groups.empty()) return group;
  for (const std::string& range : spec.source_ranges) {
    for (const Port& port : spec.ports) {
      for (const std::string& transport : Transports(port.listener.protocol)) {
        group.rules.emplace(OnPort(transport, port.listener.port, range), "");
      }
    }
    group.rules.emplace(PathMtuDiscovery(range), "");
  }
  return group;
}

std::set<int> ProbedPorts(const Spec& spec) {
  if (spec.health.port != 0) return {spec.health.port};
  std::set<int> ports;
  for (const Port& port : spec.ports) ports.insert(port.key.port);
  return ports;
}

RuleIntent RangeRules(const Spec& spec, const StringSet& subnet_ranges) {
  RuleIntent intent{.balancer = spec.names.balancer};
  Rules clients;
  std::set<int> traffic_ports;
  bool only_tcp = true;
  for (const Port& port : spec.ports) {
    traffic_ports.insert(port.key.port);
    for (const std::string& transport : Transports(port.key.protocol)) {
      only_tcp &= transport == "tcp";
      for (const std::string& range : spec.source_ranges) {
        clients.emplace(OnPort(transport, port.key.port, range),
                        ClientRuleDescription(intent.balancer));
      }
    }
  }
  intent.keep_health_rules = only_tcp && spec.source_ranges == StringSet{"0.0.0.0/0"} &&
                             ProbedPorts(spec) == traffic_ports;
  if (!intent.keep_health_rules) {
    for (const int port : ProbedPorts(spec)) {
      for (const std::string& range : subnet_ranges) {
        intent.wanted.emplace(OnPort("tcp", port, range), HealthRuleDescription(intent.balancer));
      }
    }
  }
  // Where a source range is a subnet's, the health rule stands for both.
  intent.wanted.merge(clients);
  return intent;
}

RuleIntent SourceGroupRules(const Spec& spec, const Backends& backends,
                            const std::string& backend_group, const std::string& managed_group) {
  RuleIntent intent{.balancer = spec.names.balancer};
  const std::string description = BackendRuleDescription(intent.balancer);
  const auto open = [&](const Port& port, int number) {
    for (const std::string& transport : Transports(port.key.protocol)) {
      intent.wanted.emplace(OnPort(transport, number, managed_group), description);
    }
    const int probed = spec.health.port == 0 ? number : spec.health.port;
    intent.wanted.emplace(OnPort("tcp", probed, managed_group), description);
  };
  for (const Port& port : spec.ports) {
    if (!spec.ip_targets) open(port, port.key.port);
    for (const PodBackend& pod : backends.pods) {
      if (pod.group == backend_group && port.port_names.contains(pod.port_name))
        open(port, pod.port);
    }
  }
  return intent;
}

}  // namespace hawser::aws::lb::v2
