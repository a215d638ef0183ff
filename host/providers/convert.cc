#include "host/providers/convert.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/duration.h"
#include "hawser/base/ip.h"
#include "hawser/base/status.h"
#include "host/kube/model/syntax.h"

namespace hawser::host {
namespace {

// Far above what a cloud gives one instance or load balancer, and far below what etcd would refuse.
constexpr int kMaxListEntries = 2000;

constexpr std::pair<pb::NodeAddressType, absl::string_view> kAddressTypes[] = {
    {pb::NODE_ADDRESS_TYPE_INTERNAL_IP, "InternalIP"},
    {pb::NODE_ADDRESS_TYPE_EXTERNAL_IP, "ExternalIP"},
    {pb::NODE_ADDRESS_TYPE_HOSTNAME, "Hostname"},
    {pb::NODE_ADDRESS_TYPE_INTERNAL_DNS, "InternalDNS"},
    {pb::NODE_ADDRESS_TYPE_EXTERNAL_DNS, "ExternalDNS"},
};

constexpr std::pair<pb::ConditionStatus, kube::ConditionStatus> kStatuses[] = {
    {pb::CONDITION_STATUS_TRUE, kube::ConditionStatus::kTrue},
    {pb::CONDITION_STATUS_FALSE, kube::ConditionStatus::kFalse},
    {pb::CONDITION_STATUS_UNKNOWN, kube::ConditionStatus::kUnknown},
};

// These two look a value up in a table of pairs, and give the type's zero for one that it lacks.
template <typename Wire, typename Ours, size_t N, typename Value>
Wire WireValue(const std::pair<Wire, Ours> (&table)[N], const Value& value) {
  for (const auto& [wire, ours] : table) {
    if (ours == value) return wire;
  }
  return {};
}

template <typename Wire, typename Ours, size_t N>
Ours OurValue(const std::pair<Wire, Ours> (&table)[N], Wire value) {
  for (const auto& [wire, ours] : table) {
    if (wire == value) return ours;
  }
  return {};
}

void CopyMap(const kube::StringMap& from, google::protobuf::Map<std::string, std::string>* to) {
  for (const auto [key, value] : from) (*to)[std::string(key)] = std::string(value);
}

void CopyList(const std::vector<std::string>& from,
              google::protobuf::RepeatedPtrField<std::string>* to) {
  to->Add(from.begin(), from.end());
}

absl::Status Invalid(absl::string_view what, absl::string_view value, absl::string_view why) {
  return absl::InvalidArgumentError(absl::StrCat(what, " \"", value.substr(0, 300), "\" ", why));
}

// Kubernetes reads "010.0.0.1" as decimal and other programs as octal, so none is passed on.
absl::StatusOr<std::string> CanonicalIp(absl::string_view what, absl::string_view text) {
  const absl::StatusOr<IpAddress> address = IpAddress::Parse(text);
  if (!address.ok()) return Invalid(what, text, "is not an IP address");
  return address->ToString();
}

absl::StatusOr<kube::NodeAddress> AddressFromProto(const pb::NodeAddress& address) {
  const std::string type(OurValue(kAddressTypes, address.type()));
  const std::string& text = address.address();
  if (type.empty()) return Invalid("the address", text, "has no type");
  if (address.type() == pb::NODE_ADDRESS_TYPE_INTERNAL_IP ||
      address.type() == pb::NODE_ADDRESS_TYPE_EXTERNAL_IP) {
    HAWSER_ASSIGN_OR_RETURN(std::string ip, CanonicalIp(type, text));
    // An IPv6 address keeps the cloud's spelling, so that a takeover rewrites nothing.
    return kube::NodeAddress{type, ip.find(':') == std::string::npos ? ip : text};
  }
  if (text.empty() || text.size() > 255 ||
      !std::all_of(text.begin(), text.end(), absl::ascii_isgraph)) {
    return Invalid(type, text, "is not a host name");
  }
  return kube::NodeAddress{type, text};
}

absl::StatusOr<kube::IngressPort> PortFromProto(const pb::IngressPort& port) {
  if (port.port() < 1 || port.port() > 65535) {
    return Invalid("the ingress port", absl::StrCat(port.port()), "is out of range");
  }
  if (port.protocol() != "TCP" && port.protocol() != "UDP" && port.protocol() != "SCTP") {
    return Invalid("the ingress protocol", port.protocol(), "is not TCP, UDP or SCTP");
  }
  if (!port.error().empty() && !kube::IsQualifiedName(port.error())) {
    return Invalid("the ingress port's error", port.error(), "is not a CamelCase name");
  }
  return kube::IngressPort{port.port(), port.protocol(), port.error()};
}

absl::StatusOr<kube::Ingress> OneIngressFromProto(const pb::Ingress& entry) {
  kube::Ingress ingress{.hostname = entry.hostname(), .ip_mode = entry.ip_mode()};
  if (entry.ip().empty()) {
    if (entry.hostname().empty()) {
      return absl::InvalidArgumentError("an ingress entry has neither an IP nor a hostname");
    }
    if (!entry.ip_mode().empty()) return Invalid("the ipMode", entry.ip_mode(), "needs an IP");
  } else {
    HAWSER_ASSIGN_OR_RETURN(ingress.ip, CanonicalIp("the ingress IP", entry.ip()));
    if (ingress.ip_mode.empty()) ingress.ip_mode = "VIP";
    if (ingress.ip_mode != "VIP" && ingress.ip_mode != "Proxy") {
      return Invalid("the ipMode", entry.ip_mode(), "is not VIP or Proxy");
    }
  }
  if (!entry.hostname().empty() &&
      (IpAddress::Parse(entry.hostname()).ok() || !kube::IsDnsSubdomain(entry.hostname()))) {
    return Invalid("the ingress hostname", entry.hostname(), "is not a lower-case DNS name");
  }
  for (const pb::IngressPort& port : entry.ports()) {
    HAWSER_ASSIGN_OR_RETURN(ingress.ports.emplace_back(), PortFromProto(port));
  }
  return ingress;
}

void SpecToProto(const kube::ServiceSpec& spec, pb::Service* out) {
  out->set_type(spec.type);
  out->set_load_balancer_class(spec.load_balancer_class);
  for (const kube::ServicePort& port : spec.ports) {
    pb::ServicePort* entry = out->add_ports();
    entry->set_name(port.name);
    entry->set_protocol(port.protocol);
    entry->set_port(port.port);
    entry->set_node_port(port.node_port);
    entry->set_target_port(port.target_port);
    entry->set_app_protocol(port.app_protocol);
  }
  CopyList(spec.ip_families, out->mutable_ip_families());
  out->set_external_traffic_policy(spec.external_traffic_policy);
  out->set_health_check_node_port(spec.health_check_node_port);
  out->set_session_affinity(spec.session_affinity);
  out->set_session_affinity_timeout_seconds(spec.session_affinity_timeout_seconds);
  out->set_load_balancer_ip(spec.load_balancer_ip);
  CopyList(spec.load_balancer_source_ranges, out->mutable_load_balancer_source_ranges());
  CopyList(spec.external_ips, out->mutable_external_ips());
  CopyList(spec.cluster_ips, out->mutable_cluster_ips());
}

void IngressToProto(const kube::Ingress& ingress, pb::Ingress* out) {
  out->set_ip(ingress.ip);
  out->set_hostname(ingress.hostname);
  out->set_ip_mode(ingress.ip_mode);
  for (const kube::IngressPort& port : ingress.ports) {
    pb::IngressPort* entry = out->add_ports();
    entry->set_port(port.port);
    entry->set_protocol(port.protocol);
    entry->set_error(port.error);
  }
}

}  // namespace

void ToProtoWithoutLabels(const kube::Node& node, pb::Node* out) {
  out->set_name(node.name);
  out->set_uid(node.uid);
  out->set_provider_id(node.provider_id);
  for (const kube::NodeAddress& address : node.addresses) {
    pb::NodeAddress* entry = out->add_addresses();
    entry->set_type(WireValue(kAddressTypes, address.type));
    entry->set_address(address.address);
  }
  out->set_ready(WireValue(kStatuses, node.ready));
  out->set_unschedulable(node.unschedulable);
  for (const kube::Taint& taint : node.taints) {
    pb::Taint* entry = out->add_taints();
    entry->set_key(taint.key);
    entry->set_value(taint.value);
    entry->set_effect(taint.effect);
  }
  CopyList(node.pod_cidrs, out->mutable_pod_cidrs());
  TimeToProto(node.created, out->mutable_created_at());
  out->set_provided_node_ip(node.provided_node_ip.value_or(""));
}

void ToProto(const kube::Node& node, pb::Node* out) {
  ToProtoWithoutLabels(node, out);
  CopyMap(node.labels, out->mutable_labels());
}

void ToProto(const kube::Condition& condition, pb::Condition* out) {
  out->set_type(condition.type);
  out->set_status(WireValue(kStatuses, condition.status));
  out->set_reason(condition.reason);
  out->set_message(condition.message);
}

void ToProto(const kube::Service& service, pb::Service* out) {
  out->set_namespace_(service.ns);
  out->set_name(service.name);
  out->set_uid(service.uid);
  CopyMap(service.labels, out->mutable_labels());
  CopyMap(service.annotations, out->mutable_annotations());
  CopyList(service.finalizers, out->mutable_finalizers());
  SpecToProto(service.spec, out);
  for (const kube::Ingress& ingress : service.ingress) IngressToProto(ingress, out->add_ingress());
  for (const kube::Condition& condition : service.conditions) {
    ToProto(condition, out->add_conditions());
  }
}

absl::StatusOr<std::vector<kube::NodeAddress>> AddressesFromProto(const pb::Instance& instance) {
  if (instance.addresses_size() > kMaxListEntries) {
    return absl::InvalidArgumentError(absl::StrCat("more than ", kMaxListEntries, " addresses"));
  }
  std::vector<kube::NodeAddress> addresses;
  for (const pb::NodeAddress& entry : instance.addresses()) {
    HAWSER_ASSIGN_OR_RETURN(kube::NodeAddress address, AddressFromProto(entry));
    if (std::find(addresses.begin(), addresses.end(), address) == addresses.end()) {
      addresses.push_back(std::move(address));
    }
  }
  return addresses;
}

absl::StatusOr<std::vector<kube::Ingress>> IngressFromProto(
    const pb::EnsureLoadBalancersResponse& response) {
  if (response.ingress_size() > kMaxListEntries) {
    return absl::InvalidArgumentError(
        absl::StrCat("more than ", kMaxListEntries, " ingress entries"));
  }
  std::vector<kube::Ingress> ingress;
  for (const pb::Ingress& entry : response.ingress()) {
    HAWSER_ASSIGN_OR_RETURN(ingress.emplace_back(), OneIngressFromProto(entry));
  }
  return ingress;
}

absl::StatusOr<kube::Condition> ConditionFromProto(const pb::Condition& condition) {
  const kube::ConditionStatus status = OurValue(kStatuses, condition.status());
  if (!kube::IsQualifiedName(condition.type())) {
    return Invalid("the condition type", condition.type(), "is not a valid name");
  }
  if (status == kube::ConditionStatus::kAbsent) {
    return Invalid("the condition", condition.type(), "has no status");
  }
  if (!kube::IsReason(condition.reason())) {
    return Invalid("the condition's reason", condition.reason(), "is not CamelCase");
  }
  return kube::Condition{condition.type(), status, condition.reason(), condition.message()};
}

}  // namespace hawser::host
