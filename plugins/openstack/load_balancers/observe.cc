#include "plugins/openstack/load_balancers/observe.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/node.h"
#include "plugins/openstack/api/names.h"
#include "plugins/openstack/load_balancers/annotations.h"

namespace hawser::openstack::lb {
namespace {

// The first Nodes' servers may be gone.
constexpr size_t kNodesAskedForSubnet = 10;

std::vector<Backend> BackendsOf(const Nodes& nodes, bool ipv4, const cloud::StringMap& selector) {
  std::vector<Backend> backends;
  cloud::StringSet addresses;
  for (const pb::Node& node : nodes) {
    if (!node.backend() || !cloud::HasLabels(node, selector)) continue;
    std::string address = cloud::FirstAddress(node, pb::NODE_ADDRESS_TYPE_INTERNAL_IP, ipv4);
    if (address.empty())
      address = cloud::FirstAddress(node, pb::NODE_ADDRESS_TYPE_EXTERNAL_IP, ipv4);
    // Octavia refuses a whole batch that has an address twice.
    if (address.empty() || !addresses.insert(address).second) continue;
    backends.push_back({node.name(), ServerOf(node.provider_id()), address, node.undecided()});
  }
  return backends;
}

bool Lists(JsonView references, const std::string& id) {
  return absl::c_any_of(references.Items(), [&](JsonView each) { return each["id"].Text() == id; });
}

}  // namespace

absl::StatusOr<std::optional<Balancer>> Observer::WithId(const std::string& id) {
  HAWSER_ASSIGN_OR_RETURN(std::optional<Item> item, client_.Find(context_, Balancers(), id));
  if (!item.has_value() || (*item)["provisioning_status"].Text() == "DELETED") {
    return std::optional<Balancer>();
  }
  return std::optional(Balancer::Of(*std::move(item), spec_.names));
}

absl::StatusOr<std::vector<Balancer>> Observer::Named() {
  std::vector<Balancer> found;
  for (const std::string& name : {spec_.names.balancer, spec_.names.legacy}) {
    HAWSER_ASSIGN_OR_RETURN(Client::Items items, client_.ListNamed(context_, Balancers(), name));
    for (Item& item : items) {
      Balancer balancer = Balancer::Of(std::move(item), spec_.names);
      if (balancer.status() == "DELETED") continue;
      if (!balancer.created_elsewhere) {
        found.push_back(std::move(balancer));
      } else if (balancer.status() != "PENDING_DELETE") {
        context_.AddWarning(
            "LoadBalancerNameTaken",
            absl::StrCat(
                "Load balancer ", balancer.id(), " has this Service's name, but was made for ",
                "an earlier Service or for another cluster, and is left alone. To adopt it, set ",
                Annotations().Key(kBalancerId)));
      }
    }
    if (!found.empty()) break;
  }
  return found;
}

absl::StatusOr<std::optional<Item>> Observer::AttachedFloatingIp(const Balancer& balancer) {
  HAWSER_ASSIGN_OR_RETURN(
      const Client::Items found,
      client_.ListBy(context_, FloatingIps(), "port_id", {balancer.item["vip_port_id"].Text()}));
  return found.empty() ? std::nullopt : std::optional(found.front());
}

absl::StatusOr<State> Observer::ForEnsure(std::optional<Balancer> balancer, const Nodes& nodes) {
  HAWSER_ASSIGN_OR_RETURN(const int version, client_.OctaviaVersion(context_));
  State state = {.features = Features::Of(version, client_.config().balancers.ovn()),
                 .balancer = std::move(balancer),
                 .backends = BackendsOf(nodes, spec_.ipv4, spec_.node_selector)};
  if (state.balancer.has_value()) {
    HAWSER_RETURN_IF_ERROR(ReadFrontends(state, /*with_members=*/true));
    HAWSER_ASSIGN_OR_RETURN(state.floating.attached, AttachedFloatingIp(*state.balancer));
  }
  HAWSER_RETURN_IF_ERROR(CheckTlsReference(state));
  HAWSER_RETURN_IF_ERROR(CheckMemberSubnet(state));
  HAWSER_RETURN_IF_ERROR(ChooseSubnets(state, nodes));
  HAWSER_RETURN_IF_ERROR(ReadGroups(state));
  if (client_.config().balancers.manage_security_groups) {
    HAWSER_RETURN_IF_ERROR(ReadBackendPorts(state));
  }
  const bool owner = !state.balancer.has_value() || state.balancer->owner;
  if (owner && spec_.ipv4 && !spec_.internal && !state.floating.attached.has_value()) {
    state.floating.problem = ChooseFloatingIp(state.floating);
  }
  return state;
}

absl::StatusOr<State> Observer::ForDelete(std::optional<Balancer> balancer) {
  State state = {.balancer = std::move(balancer)};
  if (state.balancer.has_value()) {
    HAWSER_RETURN_IF_ERROR(ReadFrontends(state, /*with_members=*/false));
    HAWSER_ASSIGN_OR_RETURN(state.floating.attached, AttachedFloatingIp(*state.balancer));
  }
  HAWSER_ASSIGN_OR_RETURN(state.floating.spare, FormerFloatingIp());
  HAWSER_RETURN_IF_ERROR(ReadGroups(state));
  return state;
}

absl::Status Observer::ReadFrontends(State& state, bool with_members) {
  const Balancer& balancer = *state.balancer;
  const http::Query of_balancer = {{"loadbalancer_id", balancer.id()}};
  HAWSER_ASSIGN_OR_RETURN(Client::Items listeners,
                          client_.List(context_, Listeners(), of_balancer));
  HAWSER_ASSIGN_OR_RETURN(const Client::Items pools, client_.List(context_, Pools(), of_balancer));
  for (Item& listener : listeners) {
    if (!Lists(listener["loadbalancers"], balancer.id())) continue;
    Frontend& frontend = state.frontends.emplace_back(Frontend{std::move(listener)});
    const std::string pool_id = frontend.listener["default_pool_id"].Text();
    if (pool_id.empty()) continue;
    const auto pool =
        absl::c_find_if(pools, [&](const Item& each) { return each.id() == pool_id; });
    if (pool == pools.end())
      return absl::UnavailableError("Octavia does not list the pool " + pool_id);
    frontend.pool = *pool;
    if (!with_members || !balancer.Owns(frontend.listener)) continue;
    HAWSER_ASSIGN_OR_RETURN(frontend.members, client_.List(context_, Members(pool_id), {}));
    if (const std::string id = (*pool)["healthmonitor_id"].Text(); !id.empty()) {
      HAWSER_ASSIGN_OR_RETURN(frontend.monitor, client_.Get(context_, Monitors(), id));
    }
  }
  return absl::OkStatus();
}

absl::Status Observer::ReadGroups(State& state) {
  HAWSER_ASSIGN_OR_RETURN(const bool possible, client_.NeutronHas(context_, "security-group"));
  if (!possible) return absl::OkStatus();
  HAWSER_ASSIGN_OR_RETURN(Client::Items groups,
                          client_.ListNamed(context_, Groups(), spec_.names.group));
  absl::c_sort(groups, [](const Item& left, const Item& right) { return left.id() < right.id(); });
  for (Item& group : groups) {
    HAWSER_ASSIGN_OR_RETURN(Client::Items ports,
                            client_.ListBy(context_, Ports(), "security_groups", {group.id()}));
    state.groups.push_back({std::move(group), std::move(ports)});
  }
  return absl::OkStatus();
}

absl::Status Observer::ReadBackendPorts(State& state) {
  state.member_range = "the VIP's subnet";
  if (!state.member_subnet_id.empty()) {
    HAWSER_ASSIGN_OR_RETURN(const Item subnet,
                            client_.Get(context_, Subnets(), state.member_subnet_id));
    // A rule with no range admits everyone.
    HAWSER_ASSIGN_OR_RETURN(const std::string range, JsonView(subnet.json).RequiredText("cidr"));
    state.member_range = Canonical(range);
  }
  cloud::StringSet covered;
  if (!state.groups.empty()) {
    for (const Item& port : state.groups.front().ports) {
      for (const JsonView ip : port["fixed_ips"].Items())
        covered.insert(Canonical(ip["ip_address"].Text()));
    }
  }
  cloud::StringMap addresses;
  cloud::StringSet servers;
  for (const Backend& backend : state.backends) {
    if (backend.undecided || covered.contains(backend.address)) continue;
    addresses[backend.server] = backend.address;
    servers.insert(backend.server);
  }
  HAWSER_ASSIGN_OR_RETURN(state.backend_ports,
                          client_.ListBy(context_, Ports(), "device_id", servers));
  std::erase_if(state.backend_ports, [&](const Item& port) {
    return !port["port_security_enabled"].Bool().value_or(false) ||
           !HasAddress(port, addresses[port["device_id"].Text()], state.member_subnet_id);
  });
  return absl::OkStatus();
}

// Octavia would refuse a wrong one too, but perhaps only after the old pool is gone.
absl::Status Observer::CheckMemberSubnet(const State& state) {
  const std::string& id = spec_.placement.member_subnet_id;
  const auto uses_it = [&](const Frontend& each) {
    return !each.members.empty() && each.members.front()["subnet_id"].Text() == id;
  };
  if (id.empty() || absl::c_any_of(state.frontends, uses_it)) return absl::OkStatus();
  HAWSER_ASSIGN_OR_RETURN(const auto subnet, client_.Find(context_, Subnets(), id));
  if (subnet.has_value()) return absl::OkStatus();
  return absl::InvalidArgumentError("member-subnet-id or subnet-id: there is no subnet " +
                                    QuotedExcerpt(id));
}

absl::Status Observer::ChooseSubnets(State& state, const Nodes& nodes) {
  const Placement& placement = spec_.placement;
  state.vip_subnet_id = placement.subnet_id;
  state.member_subnet_id = placement.member_subnet_id;
  const bool exists = state.balancer.has_value();
  if (placement.subnet_id.empty() && placement.network_id.empty() &&
      (!exists || state.member_subnet_id.empty())) {
    HAWSER_ASSIGN_OR_RETURN(state.vip_subnet_id, FirstBackendSubnet(nodes));
    if (!exists && state.vip_subnet_id.empty() && spec_.port_id.empty()) {
      return absl::FailedPreconditionError(
          absl::StrCat("no backend Node has a port with an ", spec_.ipv4 ? "IPv4" : "IPv6",
                       " address, from which to take the subnet; wait for one, or set subnet-id"));
    }
  }
  if (state.member_subnet_id.empty()) state.member_subnet_id = state.vip_subnet_id;
  if (state.member_subnet_id.empty() && exists) {
    state.member_subnet_id = state.balancer->item["vip_subnet_id"].Text();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Observer::FirstBackendSubnet(const Nodes& nodes) {
  std::vector<Backend> first = BackendsOf(nodes, spec_.ipv4, {});
  if (first.size() > kNodesAskedForSubnet) first.resize(kNodesAskedForSubnet);
  cloud::StringSet servers;
  for (const Backend& backend : first) servers.insert(backend.server);
  HAWSER_ASSIGN_OR_RETURN(const Client::Items ports,
                          client_.ListBy(context_, Ports(), "device_id", servers));
  for (const Backend& backend : first) {
    for (const Item& port : ports) {
      if (port["device_id"].Text() != backend.server) continue;
      for (const JsonView ip : port["fixed_ips"].Items()) {
        if (Canonical(ip["ip_address"].Text()) == backend.address) return ip["subnet_id"].Text();
      }
    }
  }
  return "";
}

// Only one that is about to be written, so that trouble in Barbican holds up no change of members.
absl::Status Observer::CheckTlsReference(const State& state) {
  const std::string& reference = spec_.tls_reference;
  const auto uses_it = [&](const Frontend& each) {
    return each.listener["default_tls_container_ref"].Text() == reference;
  };
  if (reference.empty() || !client_.config().balancers.check_tls_reference ||
      absl::c_any_of(state.frontends, uses_it)) {
    return absl::OkStatus();
  }
  absl::Status status =
      client_
          .Send(context_, {Api::kBarbican, BarbicanPath(reference), "certificate"},
                {.operation = "get"})
          .status();
  if (absl::IsNotFound(status)) status = absl::InvalidArgumentError(status.message());
  return Annotate(status, "default-tls-container-ref " + QuotedExcerpt(reference));
}

// The one that the Service had when its load balancer was deleted behind its back. The description
// alone would also match one that an earlier Service of this name has kept.
absl::StatusOr<std::optional<Item>> Observer::FormerFloatingIp() {
  cloud::StringSet addresses = spec_.known_addresses;
  std::erase_if(addresses, [](const std::string& text) { return !IpAddress::Parse(text).ok(); });
  HAWSER_ASSIGN_OR_RETURN(
      const Client::Items found,
      client_.ListBy(context_, FloatingIps(), "floating_ip_address", addresses));
  for (const Item& each : found) {
    if (!each["port_id"].Text().empty()) continue;
    if (each["description"].Text() == spec_.names.floating_ip_description)
      return std::optional(each);
  }
  return std::optional<Item>();
}

absl::Status Observer::ChooseFloatingIp(FloatingState& floating) {
  if (spec_.requested_address.empty()) {
    HAWSER_ASSIGN_OR_RETURN(floating.spare, FormerFloatingIp());
  } else {
    HAWSER_ASSIGN_OR_RETURN(
        const Client::Items found,
        client_.ListBy(context_, FloatingIps(), "floating_ip_address", {spec_.requested_address}));
    if (!found.empty() && !found.front()["port_id"].Text().empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("spec.loadBalancerIP: the floating IP ", spec_.requested_address,
                       " is in use by the port ", found.front()["port_id"].Text()));
    }
    if (!found.empty()) floating.spare = found.front();
  }
  if (floating.spare.has_value()) return absl::OkStatus();
  floating.network_id = spec_.placement.floating_network_id;
  if (floating.network_id.empty()) {
    HAWSER_ASSIGN_OR_RETURN(floating.network_id, FirstExternalNetwork());
  } else {
    HAWSER_ASSIGN_OR_RETURN(const auto network,
                            client_.Find(context_, Networks(), floating.network_id));
    if (!network.has_value()) {
      return absl::InvalidArgumentError(absl::StrCat("floating-network-id: there is no network ",
                                                     QuotedExcerpt(floating.network_id)));
    }
  }
  return floating.network_id.empty() ? absl::OkStatus() : ChooseFloatingSubnets(floating);
}

absl::Status Observer::ChooseFloatingSubnets(FloatingState& floating) {
  const Placement& placement = spec_.placement;
  if (const std::string& id = placement.floating_subnet_id; !id.empty()) {
    // A project often cannot see an external network's subnets, but the network lists them.
    HAWSER_ASSIGN_OR_RETURN(const Item network,
                            client_.Get(context_, Networks(), floating.network_id));
    floating.subnet_ids = {id};
    if (absl::c_linear_search(network["subnets"].Texts(), id)) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat("floating-subnet-id: ", QuotedExcerpt(id),
                                                   " is no subnet of the network ", network.id()));
  }
  if (placement.floating_subnets.empty() || !spec_.requested_address.empty())
    return absl::OkStatus();
  HAWSER_ASSIGN_OR_RETURN(const Client::Items subnets,
                          client_.ListBy(context_, Subnets(), "network_id", {floating.network_id}));
  for (const Item& subnet : subnets) {
    if (subnet["ip_version"].Integer() != 6 &&
        placement.floating_subnets.Matches(subnet.name(), subnet["tags"].Texts())) {
      floating.subnet_ids.push_back(subnet.id());
    }
  }
  if (!floating.subnet_ids.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("no subnet of the network ", floating.network_id,
                   " matches floating-subnet and floating-subnet-tags"));
}

absl::StatusOr<std::string> Observer::FirstExternalNetwork() {
  HAWSER_ASSIGN_OR_RETURN(const Client::Items networks,
                          client_.List(context_, Networks(), {{"router:external", "true"}}));
  for (const Item& network : networks) {
    if (!network["router:external"].Bool().value_or(false)) continue;
    HAWSER_ASSIGN_OR_RETURN(const Client::Items visible,
                            client_.ListBy(context_, Subnets(), "network_id", {network.id()}));
    const auto is_v6 = [](const Item& subnet) { return subnet["ip_version"].Integer() == 6; };
    // One that cannot be seen is taken to be IPv4.
    if (std::ssize(network["subnets"].Items()) > absl::c_count_if(visible, is_v6))
      return network.id();
  }
  return "";
}

}  // namespace hawser::openstack::lb
