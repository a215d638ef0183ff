#include "sdk/conformance/steps/inputs.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "sdk/conformance/steps/object_json.h"

namespace hawser::conformance {
namespace {

bool Selects(const pb::ServiceSelector& selector, const pb::Service& service) {
  if (!selector.load_balancer_class().empty() &&
      selector.load_balancer_class() != service.load_balancer_class()) {
    return false;
  }
  if (selector.annotation().empty()) return true;
  const auto found = service.annotations().find(selector.annotation());
  if (found == service.annotations().end()) return false;
  const auto& values = selector.annotation_values();
  return values.empty() || std::any_of(values.begin(), values.end(), [&](const std::string& value) {
           return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(value),
                                         absl::StripAsciiWhitespace(found->second));
         });
}

void FillEndpoints(Trial& t, pb::Service& service) {
  if (!HasEndpoints(t, service)) return;
  pb::Endpoints& endpoints = *service.mutable_endpoints();
  for (const pb::ServicePort& port : service.ports()) {
    for (const pb::Endpoint& known : t.fixture().endpoints) {
      pb::Endpoint& endpoint = *endpoints.add_items() = known;
      endpoint.set_port_name(port.name());
      endpoint.set_port(port.port());
      endpoint.set_ready(true);
      endpoint.set_serving(true);
      endpoint.set_containers_ready(!t.description().inputs().readiness_gate_prefixes().empty());
    }
  }
}

// Outside an ensure, a Service has no endpoints.
void PrepareService(Trial& t, pb::Service& service) {
  service.clear_endpoints();
  if (t.description().inputs().object_json()) service.set_json(ObjectJson(service));
}

template <typename Request>
void FillConfigMaps(Trial& t, Request& request) {
  request.clear_config_maps();
  for (const pb::ConfigMapInput& wanted : t.description().inputs().config_maps()) {
    if (wanted.initial_data().empty()) continue;
    pb::ConfigMap& config_map =
        t.lab().findings().config_maps[wanted.name().namespace_() + "/" + wanted.name().name()];
    if (!config_map.has_name()) {
      *config_map.mutable_name() = wanted.name();
      *config_map.mutable_data() = wanted.initial_data();
    }
    *request.add_config_maps() = config_map;
  }
}

template <typename Request>
void FillOtherServices(Trial& t, const std::set<std::string>& sent, Request& request) {
  request.clear_other_services();
  if (!t.description().inputs().other_services()) return;
  for (const auto& [uid, service] : t.lab().findings().services) {
    if (!sent.contains(uid)) PrepareService(t, *request.add_other_services() = service);
  }
}

}  // namespace

bool HasEndpoints(Trial& t, const pb::Service& service) {
  const auto& selectors = t.description().inputs().endpoints();
  return std::any_of(selectors.begin(), selectors.end(),
                     [&](const auto& selector) { return Selects(selector, service); });
}

void SupplyInputs(Trial& t, pb::EnsureLoadBalancersRequest& request) {
  std::set<std::string> sent;
  for (pb::LoadBalancerSpec& spec : *request.mutable_load_balancers()) {
    sent.insert(spec.service().uid());
    PrepareService(t, *spec.mutable_service());
    FillEndpoints(t, *spec.mutable_service());
  }
  SupplyInputs(t, *request.mutable_nodes());
  FillOtherServices(t, sent, request);
  FillConfigMaps(t, request);
}

void SupplyInputs(Trial& t, pb::GetLoadBalancerRequest& request) {
  PrepareService(t, *request.mutable_service());
  FillConfigMaps(t, request);
}

void SupplyInputs(Trial& t, pb::DeleteLoadBalancerRequest& request) {
  PrepareService(t, *request.mutable_service());
  FillOtherServices(t, {request.service().uid()}, request);
  FillConfigMaps(t, request);
}

void SupplyInputs(Trial& t, google::protobuf::RepeatedPtrField<pb::Node>& nodes) {
  if (!t.description().inputs().object_json()) return;
  for (pb::Node& node : nodes) node.set_json(ObjectJson(node));
}

}  // namespace hawser::conformance
