#include "plugins/openstack/load_balancers/diff_network.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "plugins/openstack/api/names.h"

namespace hawser::openstack::lb {
namespace {

constexpr char kGroupLane[] = "security group";

// Such as "ingress IPv4 tcp 30080-30080 10.0.0.0/24".
std::string RuleText(JsonView rule) {
  const int64_t low = rule["port_range_min"].Integer().value_or(0);
  const int64_t high = rule["port_range_max"].Integer().value_or(0);
  std::vector<std::string> words = {rule["direction"].Text(),
                                    rule["ethertype"].Text(),
                                    absl::AsciiStrToLower(rule["protocol"].Text()),
                                    low == 0 && high == 0 ? "" : absl::StrCat(low, "-", high),
                                    Canonical(rule["remote_ip_prefix"].Text()),
                                    rule["remote_group_id"].Text(),
                                    rule["remote_address_group_id"].Text()};
  std::erase(words, "");
  return absl::StrJoin(words, " ");
}

void PlanDetaching(const Item& group, const Item& port, Plan& plan) {
  // Old releases of cloud-provider-openstack tagged the port. The tag goes first, since the port is
  // found by its group.
  if (absl::c_linear_search(port["tags"].Texts(), group.id())) {
    plan.Update("Port", port.id(), {Write::Verb::kDelete, PortTags(port.id()), group.id()})
        .Field("tags", group.id(), "");
  }
  plan.Update("Port", port.id(), {Write::Verb::kRemoveGroup, Ports(), port.id(), group.id()})
      .Field("security_groups", group.name(), "");
}

void NoteOtherAddress(const Spec& spec, Plan& plan) {
  if (plan.address.empty() || spec.requested_address.empty() ||
      plan.address == spec.requested_address)
    return;
  plan.notices.push_back(
      {"LoadBalancerIPIgnored",
       absl::StrCat("spec.loadBalancerIP ", spec.requested_address,
                    " has no effect, since the load balancer has the address ", plan.address)});
}

// Returns the address, or nothing if it has yet to be made.
std::string PlanAddress(const Spec& spec, const State& state, Plan& plan) {
  const Item balancer = state.balancer.has_value() ? state.balancer->item : Item();
  const std::string vip = balancer["vip_address"].Text();
  const std::string port = balancer["vip_port_id"].Text();
  const FloatingState& floating = state.floating;
  const auto address_of = [](const Item& ip) { return ip["floating_ip_address"].Text(); };
  if (vip.empty() ? !spec.ipv4 : absl::StrContains(vip, ':')) {
    if (!spec.internal) {
      plan.notices.push_back(
          {"LoadBalancerFloatingIPSkipped", "IPv6 has no floating IPs, so the VIP is published"});
    }
    return vip;
  }
  if (floating.attached.has_value()) {
    const Item& ip = *floating.attached;
    if (!spec.internal) return address_of(ip);
    if (!PlanRelease(spec, ip, plan)) {
      plan.Update("FloatingIP", address_of(ip),
                  {Write::Verb::kUpdate, FloatingIps(), ip.id(), {{"port_id", nullptr}}})
          .Field("port_id", port, "")
          .InterruptsTraffic();
    }
    plan.steps.back().ChangesAddress();
    return vip;
  }
  if (spec.internal) return vip;
  plan.problem = floating.problem;
  if (!plan.problem.ok()) return "";
  if (!floating.spare.has_value() && floating.network_id.empty()) {
    plan.notices.push_back(
        {"LoadBalancerForcedInternal",
         "The cloud has no external network for a floating IP, so the VIP is published"});
    return vip;
  }

  Json fields = {{"port_id", port}};
  std::string address;
  if (floating.spare.has_value()) {
    address = address_of(*floating.spare);
    plan.Update("FloatingIP", address,
                {Write::Verb::kUpdate, FloatingIps(), floating.spare->id(), fields})
        .Field("port", "", "the VIP's");
  } else {
    fields["floating_network_id"] = floating.network_id;
    fields["description"] = spec.names.floating_ip_description;
    if (!spec.requested_address.empty()) fields["floating_ip_address"] = spec.requested_address;
    plan.Create("FloatingIP", spec.names.balancer,
                {Write::Verb::kCreate, FloatingIps(), "", fields, floating.subnet_ids})
        .Field("floating_network_id", "", floating.network_id)
        .Field("floating_ip_address", "", spec.requested_address);
  }
  if (spec.has_ingress && (address.empty() || !spec.known_addresses.contains(address))) {
    plan.steps.back().ChangesAddress();
  }
  return address;
}

}  // namespace

void PlanFloatingIp(const Spec& spec, const State& state, Plan& plan) {
  plan.default_lane = "floating IP";
  plan.address = PlanAddress(spec, state, plan);
  NoteOtherAddress(spec, plan);
}

bool PlanRelease(const Spec& spec, const Item& floating_ip, Plan& plan) {
  if (spec.keep_floating_ip ||
      !absl::StrContains(floating_ip["description"].Text(), kFloatingIpMark)) {
    return false;
  }
  plan.Delete("FloatingIP", floating_ip["floating_ip_address"].Text(),
              {Write::Verb::kDelete, FloatingIps(), floating_ip.id()})
      .InterruptsTraffic();
  return true;
}

GroupDiff::GroupDiff(const BalancerConfig& config, const Spec& spec, const State& state)
    : spec_(spec), state_(state), managed_(config.manage_security_groups) {
  if (state.groups.empty()) {
    rule_ids_ = {{"egress IPv4", ""}, {"egress IPv6", ""}};
  } else {
    group_ = state.groups.front();
    for (const JsonView rule : group_.group["security_group_rules"].Items()) {
      rule_ids_[RuleText(rule)] = rule["id"].Text();
    }
  }
  const auto want = [&](const std::string& protocol, int port, const std::string& range) {
    const Json rule = {{"security_group_id", group_.group.id()},
                       {"direction", "ingress"},
                       {"ethertype", spec.ipv4 ? "IPv4" : "IPv6"},
                       {"protocol", absl::AsciiStrToLower(protocol)},
                       {"port_range_min", port},
                       {"port_range_max", port},
                       {"remote_ip_prefix", range}};
    if (port != 0) wanted_rules_[RuleText(JsonView(rule))] = rule;
  };
  want("TCP", spec.health_port, state.member_range);
  // OVN keeps the client's address.
  const cloud::StringSet sources =
      config.ovn() ? spec.source_ranges : cloud::StringSet{state.member_range};
  for (const PortSpec& port : spec.ports) {
    for (const std::string& range : sources) want(port.protocol, port.node_port, range);
  }
}

void GroupDiff::Open(Plan& plan) const {
  if (!managed_) return;
  plan.default_lane = kGroupLane;
  const Names& names = spec_.names;
  if (state_.groups.empty()) {
    plan.Create("SecurityGroup", names.group,
                {Write::Verb::kCreate,
                 Groups(),
                 "",
                 {{"name", names.group}, {"description", names.group_description}}});
  }
  for (const auto& [text, rule] : wanted_rules_) {
    if (!rule_ids_.contains(text))
      plan.Create("SecurityGroupRule", text, {Write::Verb::kCreate, Rules(), "", rule});
  }
  // Neutron's default rules must not reach a Node, even for a moment.
  if (group_.ports.empty()) DeleteStaleRules(plan);
  for (const Item& port : state_.backend_ports) {
    plan.Update("Port", port.id(), {Write::Verb::kAddGroup, Ports(), port.id(), group_.group.id()})
        .Field("security_groups", "", names.group);
  }
}

void GroupDiff::Close(const std::vector<std::string>& lanes, Plan& plan) const {
  plan.default_lane = kGroupLane;
  const size_t first = plan.steps.size();
  if (managed_ && !group_.ports.empty()) {
    DeleteStaleRules(plan);
    cloud::StringSet members;
    for (const Backend& backend : state_.backends) members.insert(backend.address);
    const auto is_member = [&](JsonView ip) {
      return members.contains(Canonical(ip["ip_address"].Text()));
    };
    for (const Item& port : group_.ports) {
      if (absl::c_none_of(port["fixed_ips"].Items(), is_member))
        PlanDetaching(group_.group, port, plan);
    }
  }
  for (size_t index = managed_ ? 1 : 0; index < state_.groups.size(); ++index) {
    PlanGroupRemoval(state_.groups[index], plan);
  }
  if (first < plan.steps.size()) plan.steps[first].after = lanes;
}

void GroupDiff::DeleteStaleRules(Plan& plan) const {
  for (const auto& [text, id] : rule_ids_) {
    if (!wanted_rules_.contains(text))
      plan.Delete("SecurityGroupRule", text, {Write::Verb::kDelete, Rules(), id});
  }
}

void PlanGroupRemoval(const GroupState& group, Plan& plan) {
  for (const Item& port : group.ports) PlanDetaching(group.group, port, plan);
  plan.Delete("SecurityGroup", group.group.name(),
              {Write::Verb::kDelete, Groups(), group.group.id()});
}

}  // namespace hawser::openstack::lb
