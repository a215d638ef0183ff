#include "plugins/alibaba/load_balancers/backends.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/cloud/load_balancer.h"
#include "hawser/cloud/node.h"

namespace hawser::alibaba::lb {
namespace {

using Mode = BackendRules::Mode;

bool IsIpv6(const std::string& address) { return address.find(':') != std::string::npos; }

const pb::Condition* GateOf(const Spec& spec, const pb::Endpoint& endpoint) {
  for (const pb::Condition& gate : endpoint.readiness_gates()) {
    if (gate.type() == kReadinessGatePrefix + spec.owner.service) return &gate;
  }
  return nullptr;
}

// A Pod with the gate is not ready until it is a backend.
bool TakesTraffic(const Spec& spec, const pb::Endpoint& endpoint) {
  return (IsIpv6(endpoint.address()) ? spec.backends.ipv6 : spec.backends.ipv4) &&
         !endpoint.terminating() &&
         (endpoint.ready() || (endpoint.containers_ready() && GateOf(spec, endpoint) != nullptr));
}

// Whatever its readiness.
bool IsCandidate(const BackendRules& rules, const pb::Node& node) {
  const auto& labels = node.labels();
  const bool selected = absl::c_all_of(rules.labels, [&](const auto& pair) {
    return labels.contains(pair.first) && labels.at(pair.first) == pair.second;
  });
  if (!selected || labels.contains("node-role.kubernetes.io/master") ||
      (rules.drop_cordoned && node.unschedulable())) {
    return false;
  }
  return IsVirtual(node) ||
         (node.backend() && !IsExcluded(node) &&
          !labels.contains("alpha.service-controller.kubernetes.io/exclude-balancer"));
}

// With no id if the Node lacks what the group goes by.
Server NodeServer(const pb::Node& node, bool by_address) {
  if (!by_address) return {.type = "ecs", .id = ProviderId::Parse(node.provider_id()).instance};
  const std::string ip =
      cloud::FirstAddress(node, pb::NODE_ADDRESS_TYPE_INTERNAL_IP, /*ipv4=*/true);
  if (ip.empty()) return {};
  return {.type = "ip", .id = ip, .ip = ip};
}

// Each server comes with its share as its weight.
void Weigh(const BackendRules& rules, bool shared, int shares, std::vector<Server>& servers) {
  for (Server& server : servers) {
    if (shared && rules.total_weight.has_value()) {
      const int total = *rules.total_weight;
      server.weight = total == 0 ? 0 : std::max(1, total * server.weight / shares);
    } else {
      server.weight =
          rules.mode == Mode::kLocal ? std::min(server.weight, 100) : rules.default_weight;
    }
  }
}

void SelectFor(const Spec& spec, const GroupSpec& group, bool by_address,
               const pb::Service& service, const std::map<std::string, const pb::Node*>& candidates,
               GroupBackends& backends, StringSet& unusable) {
  const Mode mode = spec.backends.mode;
  std::vector<Server> servers;
  std::map<std::string, int> pods_on;
  int shares = 0;
  for (const pb::Endpoint& endpoint : service.endpoints().items()) {
    if (endpoint.port_name() != group.port.name() || !TakesTraffic(spec, endpoint)) continue;
    const auto node = candidates.find(endpoint.node_name());
    if (mode != Mode::kPods && (node == candidates.end() || !IsVirtual(*node->second))) {
      ++pods_on[endpoint.node_name()];
      continue;
    }
    ++shares;
    servers.push_back({.type = by_address ? "ip" : "eni",
                       .id = by_address ? endpoint.address() : "",
                       .ip = endpoint.address(),
                       .port = group.any_port ? 0 : endpoint.port(),
                       .weight = 1});
  }
  // If no Node is Ready, the fault is more likely the control plane's than theirs.
  const bool none_ready = absl::c_none_of(candidates, [](const auto& entry) {
    return !IsVirtual(*entry.second) && entry.second->ready() == pb::CONDITION_STATUS_TRUE;
  });
  for (const auto& [name, node] : candidates) {
    const int share = mode == Mode::kLocal ? pods_on[name] : 1;
    if (mode == Mode::kPods || IsVirtual(*node) || share == 0) continue;
    Server server = NodeServer(*node, by_address);
    server.port = group.port.node_port();
    server.weight = by_address ? 1 : share;
    const bool ready = node->ready() == pb::CONDITION_STATUS_TRUE;
    if (server.id.empty()) {
      unusable.insert(name);
    } else if (ready && !node->undecided()) {
      shares += share;
      servers.push_back(std::move(server));
    } else if (ready || (none_ready && mode == Mode::kCluster)) {
      backends.tolerated.insert(server.key());
    }
  }
  Weigh(spec.backends, !group.shared_id.empty(), shares, servers);
  for (Server& server : servers) {
    server.description = group.name;
    backends.servers.push_back(std::move(server));
  }
}

// By address.
absl::StatusOr<StringMap> InterfacesOf(const Cluster& cluster, const sdk::CallContext& context,
                                       const StringSet& addresses) {
  std::map<std::string, StringSet> by_filter;
  for (const std::string& address : addresses) {
    by_filter[IsIpv6(address) ? "Ipv6Address" : "PrivateIpAddress"].insert(address);
  }
  StringMap ids;
  for (const auto& [filter, values] : by_filter) {
    HAWSER_ASSIGN_OR_RETURN(
        const std::vector<Fields> interfaces,
        cluster.FindInterfaces(context, filter, values,
                               {{"VpcId", cluster.config.vpc_id}, {"Status", "InUse"}}));
    for (const Fields& each : interfaces) {
      const char* list =
          filter == "Ipv6Address" ? "Ipv6Sets.Ipv6Set" : "PrivateIpSets.PrivateIpSet";
      for (const Fields& entry : each.Items(list)) {
        const absl::StatusOr<IpAddress> address = IpAddress::Parse(entry.Text(filter));
        if (address.ok()) ids[address->ToString()] = each.Text("NetworkInterfaceId");
      }
    }
  }
  return ids;
}

absl::StatusOr<StringSet> OutsideVpc(const Cluster& cluster, const sdk::CallContext& context,
                                     StringSet addresses) {
  HAWSER_ASSIGN_OR_RETURN(const Fields vpc,
                          cluster.client.Read(context, Product::kVpc, "DescribeVpcAttribute",
                                              {{"VpcId", cluster.config.vpc_id}}));
  if (vpc.Text("CidrBlock").empty()) return absl::UnavailableError("the VPC's range is unknown");
  std::vector<std::string> ranges = vpc.List("SecondaryCidrBlocks.SecondaryCidrBlock[]");
  ranges.insert(ranges.end(), {vpc.Text("CidrBlock"), vpc.Text("Ipv6CidrBlock")});
  for (const Fields& each : vpc.Items("Ipv6CidrBlocks.Ipv6CidrBlock")) {
    ranges.push_back(each.Text("Ipv6CidrBlock"));
  }
  for (const std::string& text : ranges) {
    const absl::StatusOr<Cidr> range = Cidr::Parse(text);
    std::erase_if(addresses, [&](const std::string& address) {
      return range.ok() && range->Contains(IpAddress::Parse(address).value_or(IpAddress()));
    });
  }
  return addresses;
}

absl::Status ResolvePods(const Cluster& cluster, const sdk::CallContext& context, const Spec& spec,
                         Backends& backends) {
  StringSet addresses;
  for (const auto& [key, group] : backends.groups) {
    for (const Server& server : group.servers) {
      if (server.type == "eni") addresses.insert(server.ip);
    }
  }
  HAWSER_ASSIGN_OR_RETURN(const StringMap ids, InterfacesOf(cluster, context, addresses));
  std::erase_if(addresses, [&](const std::string& address) { return ids.contains(address); });
  StringSet outside;
  if (spec.classic() && !addresses.empty()) {
    HAWSER_ASSIGN_OR_RETURN(outside, OutsideVpc(cluster, context, addresses));
  }
  if (!outside.empty()) {
    backends.notices.push_back({"SkipSyncBackends",
                                "These Pods are outside the VPC's ranges, and "
                                "are no backends: " +
                                    cloud::FirstFew(outside)});
  }
  backends.invalid = cloud::Minus(addresses, outside);
  for (auto& [key, group] : backends.groups) {
    for (Server& server : group.servers) {
      if (server.type != "eni") continue;
      server.id = ValueOf(ids, server.ip);
      group.only_add |= backends.invalid.contains(server.ip);
    }
    std::erase_if(group.servers, [](const Server& server) { return server.id.empty(); });
  }
  return absl::OkStatus();
}

}  // namespace

Backends SelectBackends(const Spec& spec, const Observed& observed, const pb::Service& service,
                        const Nodes& nodes) {
  std::map<std::string, const pb::Node*> candidates;
  for (const pb::Node& node : nodes) {
    if (IsCandidate(spec.backends, node)) candidates[node.name()] = &node;
  }
  Backends backends;
  StringSet unusable;
  for (const GroupSpec& group : spec.groups) {
    const Group* actual = FindGroup(spec, observed, group);
    const bool by_address = (actual ? actual->fields : group.fixed).Is("ServerGroupType", "Ip");
    SelectFor(spec, group, by_address, service, candidates, backends.groups[group.key()], unusable);
  }
  if (!unusable.empty()) {
    backends.notices.push_back({"SkipSyncBackends",
                                "These Nodes lack an instance or an address, and "
                                "are no backends: " +
                                    cloud::FirstFew(unusable)});
  }
  return backends;
}

absl::Status ResolveBackends(const Cluster& cluster, const sdk::CallContext& context,
                             const Spec& spec, const Observed& observed,
                             cloud::SharedCache<StringSet>& instances, Backends& backends) {
  HAWSER_RETURN_IF_ERROR(ResolvePods(cluster, context, spec, backends));
  for (const GroupSpec& wanted : spec.groups) {
    std::vector<Server>& servers = backends.groups[wanted.key()].servers;
    std::set<Server::Key> present;
    if (const Group* group = FindGroup(spec, observed, wanted)) {
      for (const Server& server : group->servers) present.insert(server.key());
    }
    StringSet added;
    for (const Server& server : servers) {
      if (server.type == "ecs" && !present.contains(server.key())) added.insert(server.id);
    }
    const auto find_gone = [&]() -> absl::StatusOr<StringSet> {
      HAWSER_ASSIGN_OR_RETURN(const auto found,
                              cluster.FindInstances(context, "InstanceIds", added));
      StringSet gone = added;
      for (const Fields& instance : found) gone.erase(instance.Text("InstanceId"));
      return gone;
    };
    HAWSER_ASSIGN_OR_RETURN(const auto gone,
                            instances.Get(context, cloud::Listed(added), find_gone));
    if (gone->empty()) continue;
    std::erase_if(servers, [&](const Server& server) { return gone->contains(server.id); });
    HAWSER_RETURN_IF_ERROR(cloud::CheckBackendsRemain(servers.size(), *gone,
                                                      "ECS lists none of the backends' instances"));
    backends.notices.push_back({"SkipSyncBackends",
                                "ECS does not list these instances, so they are "
                                "no backends: " +
                                    cloud::FirstFew(*gone)});
  }
  return absl::OkStatus();
}

void SetReadinessGates(const Spec& spec, const pb::Service& service, const Backends& backends,
                       bool registered, pb::EnsureLoadBalancersResponse& response) {
  std::map<std::string, pb::Condition> conditions;
  for (const pb::Endpoint& endpoint : service.endpoints().items()) {
    const pb::Condition* gate = GateOf(spec, endpoint);
    if (gate == nullptr || !TakesTraffic(spec, endpoint)) continue;
    const bool valid = !backends.invalid.contains(endpoint.address());
    if (valid && (!registered || conditions.contains(endpoint.pod_name()))) continue;
    pb::Condition& condition = conditions[endpoint.pod_name()];
    condition.set_type(gate->type());
    condition.set_status(valid ? pb::CONDITION_STATUS_TRUE : pb::CONDITION_STATUS_FALSE);
    condition.set_reason(valid ? "ServerRegistered" : "ServerInvalidServer");
    condition.set_message(valid ? "The load balancer has its backend"
                                : "No network interface has the Pod's address");
  }
  for (const pb::Endpoint& endpoint : service.endpoints().items()) {
    const pb::Condition* gate = GateOf(spec, endpoint);
    if (gate == nullptr) continue;
    const auto entry = conditions.extract(endpoint.pod_name());
    if (entry.empty() || entry.mapped().status() == gate->status()) continue;
    pb::PodCondition& update = *response.add_pod_conditions();
    update.set_pod_name(entry.key());
    *update.mutable_condition() = entry.mapped();
  }
}

}  // namespace hawser::alibaba::lb
