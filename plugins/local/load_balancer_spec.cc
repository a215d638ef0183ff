#include "plugins/local/load_balancer_spec.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/server/service.h"

namespace hawser::local {
namespace {

// Kubernetes's default for sessionAffinityConfig.
constexpr int kDefaultAffinitySeconds = 10'800;

bool IsPortNumber(int number) { return number >= 1 && number <= UINT16_MAX; }

absl::StatusOr<std::vector<Port>> ParsePorts(const pb::Service& service) {
  std::vector<Port> ports;
  for (const pb::ServicePort& port : service.ports()) {
    const auto refuse = [&](absl::string_view cause) {
      return absl::InvalidArgumentError(absl::StrCat("port ", port.port(), ": ", cause));
    };
    if (!port.protocol().empty() && port.protocol() != "TCP" && port.protocol() != "UDP") {
      return refuse(absl::StrCat("the protocol ", EscapeControls(port.protocol()),
                                 " is not supported; use TCP or UDP"));
    }
    if (!IsPortNumber(port.port())) return refuse("not a port number");
    if (!IsPortNumber(port.node_port())) {
      return refuse("it has no node port; leave spec.allocateLoadBalancerNodePorts on");
    }
    const Port parsed = {port.protocol() == "UDP" ? Protocol::kUdp : Protocol::kTcp,
                         static_cast<uint16_t>(port.port()),
                         static_cast<uint16_t>(port.node_port())};
    const auto same = [&](Port other) {
      return other.protocol == parsed.protocol && other.port == parsed.port;
    };
    if (std::any_of(ports.begin(), ports.end(), same)) return refuse("it is listed twice");
    ports.push_back(parsed);
  }
  if (ports.empty()) return absl::InvalidArgumentError("the Service has no ports");
  std::sort(ports.begin(), ports.end());
  return ports;
}

std::optional<IpAddress> InternalAddress(const pb::Node& node, bool prefer_v4) {
  std::optional<IpAddress> other_family;
  for (const pb::NodeAddress& entry : node.addresses()) {
    if (entry.type() != pb::NODE_ADDRESS_TYPE_INTERNAL_IP) continue;
    const absl::StatusOr<IpAddress> address = IpAddress::Parse(entry.address());
    if (!address.ok() || address->is_unspecified()) continue;
    if (address->is_v4() == prefer_v4) return *address;
    if (!other_family.has_value()) other_family = *address;
  }
  return other_family;
}

// A list of thousands would drown a plan, so an update names only the backends that differ.
std::string BackendsOnlyIn(const LoadBalancer* balancer, const LoadBalancer* other) {
  if (balancer == nullptr) return "";
  std::span<const Backend> only = balancer->backends.list();
  std::vector<Backend> difference;
  if (other != nullptr) {
    const std::vector<Backend>& shared = other->backends.list();
    std::set_difference(only.begin(), only.end(), shared.begin(), shared.end(),
                        std::back_inserter(difference));
    only = difference;
  }
  constexpr size_t kMaxNamed = 20;
  std::vector<std::string> names;
  for (const Backend& backend : only.first(std::min(only.size(), kMaxNamed))) {
    names.push_back(absl::StrCat(backend.node, "=", backend.address.ToString()));
  }
  if (only.size() > kMaxNamed) {
    names.push_back(absl::StrCat("and ", only.size() - kMaxNamed, " more"));
  }
  return absl::StrJoin(names, ", ");
}

using FieldTexts = std::vector<std::pair<std::string, std::string>>;

FieldTexts FieldsOf(const LoadBalancer* balancer, const LoadBalancer* other) {
  const LoadBalancer none;
  const LoadBalancer& it = balancer == nullptr ? none : *balancer;
  const auto number = [](int value) { return value == 0 ? "" : absl::StrCat(value); };
  const auto port_text = [](std::string* out, const Port& port) {
    absl::StrAppend(out, port.port, ":", port.node_port, "/", ProtocolName(port.protocol));
  };
  const auto range_text = [](std::string* out, const Cidr& range) { *out += range.ToString(); };
  return {{"service", it.service},
          {"address", balancer == nullptr ? "" : it.address.ToString()},
          {"ports", absl::StrJoin(it.ports, ", ", port_text)},
          {"backends", BackendsOnlyIn(balancer, other)},
          {"sourceRanges", absl::StrJoin(it.source_ranges, ", ", range_text)},
          {"affinitySeconds", number(it.affinity_seconds)},
          {"healthCheckNodePort", number(it.health_check_node_port)}};
}

bool CutsClientsOff(const LoadBalancer& from, const LoadBalancer& to) {
  const auto port_stays = [&](const Port& old) {
    return std::any_of(to.ports.begin(), to.ports.end(), [&](const Port& port) {
      return port.protocol == old.protocol && port.port == old.port;
    });
  };
  const auto range_stays = [&](const Cidr& old) {
    return std::any_of(to.source_ranges.begin(), to.source_ranges.end(),
                       [&](const Cidr& range) { return range.Contains(old); });
  };
  return !std::all_of(from.ports.begin(), from.ports.end(), port_stays) ||
         !std::all_of(from.source_ranges.begin(), from.source_ranges.end(), range_stays) ||
         (to.backends.list().empty() && !from.backends.list().empty());
}

}  // namespace

absl::StatusOr<BalancerSpec> ParseService(const pb::Service& service, bool pool_is_v4) {
  const auto& families = service.ip_families();
  const std::string family = pool_is_v4 ? "IPv4" : "IPv6";
  if (!families.empty() && std::find(families.begin(), families.end(), family) == families.end()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the address pool is ", family, ", which spec.ipFamilies lacks"));
  }
  BalancerSpec spec = {.balancer = {.uid = service.uid(), .service = sdk::ServiceName(service)}};
  HAWSER_ASSIGN_OR_RETURN(spec.balancer.ports, ParsePorts(service));
  HAWSER_ASSIGN_OR_RETURN(spec.balancer.source_ranges, sdk::SourceRanges(service));
  if (service.session_affinity() == "ClientIP") {
    const int seconds = service.session_affinity_timeout_seconds();
    spec.balancer.affinity_seconds = seconds > 0 ? seconds : kDefaultAffinitySeconds;
  }
  if (service.external_traffic_policy() == "Local" &&
      IsPortNumber(service.health_check_node_port())) {
    spec.balancer.health_check_node_port = static_cast<uint16_t>(service.health_check_node_port());
  }
  if (const auto text = absl::StripAsciiWhitespace(service.load_balancer_ip()); !text.empty()) {
    const absl::StatusOr<IpAddress> address = IpAddress::Parse(text);
    HAWSER_RETURN_IF_ERROR(Annotate(address.status(), "spec.loadBalancerIP"));
    spec.required_address = *address;
  }
  if (!service.ingress().empty()) {
    const absl::StatusOr<IpAddress> address = IpAddress::Parse(service.ingress(0).ip());
    if (address.ok()) spec.former_address = *address;
  }
  return spec;
}

BackendNodes::BackendNodes(const pb::EnsureLoadBalancersRequest& request, bool prefer_v4) {
  std::vector<Backend> decided;
  for (const pb::Node& node : request.nodes()) {
    if (!node.backend()) continue;
    if (node.undecided()) {
      undecided_.push_back(node.name());
    } else if (const std::optional<IpAddress> address = InternalAddress(node, prefer_v4)) {
      decided.push_back({node.name(), *address});
    }
  }
  decided_ = Backends(std::move(decided));
  std::sort(undecided_.begin(), undecided_.end());
}

void BackendNodes::ShareWith(const State& state) {
  for (const auto& [uid, balancer] : state.load_balancers) {
    if (balancer->backends != decided_) continue;
    decided_ = balancer->backends;
    return;
  }
}

Backends BackendNodes::For(const Backends& present) const {
  if (undecided_.empty()) return decided_;
  std::vector<Backend> backends = decided_.list();
  for (const Backend& backend : present.list()) {
    if (std::binary_search(undecided_.begin(), undecided_.end(), backend.node)) {
      backends.push_back(backend);
    }
  }
  return Backends(std::move(backends));
}

pb::Change DescribeChange(const LoadBalancer* from, const LoadBalancer* to) {
  pb::Change change;
  change.set_kind("LoadBalancer");
  if (from != nullptr && to != nullptr) {
    change.set_action(pb::CHANGE_ACTION_UPDATE);
    change.set_name(to->service);
    change.set_changes_address(from->address != to->address);
    change.set_interrupts_traffic(change.changes_address() || CutsClientsOff(*from, *to));
  } else if (to != nullptr) {
    change.set_action(pb::CHANGE_ACTION_CREATE);
    change.set_name(to->service);
  } else if (from != nullptr) {
    change.set_action(pb::CHANGE_ACTION_DELETE);
    change.set_name(from->service);
    change.set_interrupts_traffic(true);
  }
  const FieldTexts before = FieldsOf(from, to);
  const FieldTexts after = FieldsOf(to, from);
  for (size_t i = 0; i < before.size(); ++i) {
    if (before[i] == after[i]) continue;
    pb::FieldChange& field = *change.add_fields();
    field.set_field(before[i].first);
    field.set_from(before[i].second);
    field.set_to(after[i].second);
  }
  return change;
}

pb::Ingress IngressOf(const LoadBalancer& balancer) {
  pb::Ingress ingress;
  ingress.set_ip(balancer.address.ToString());
  ingress.set_ip_mode("Proxy");
  return ingress;
}

}  // namespace hawser::local
