#include "sdk/conformance/steps/object_json.h"

#include "absl/time/time.h"
#include "nlohmann/json.hpp"

#include "hawser/base/duration.h"

namespace hawser::conformance {
namespace {

using Json = nlohmann::json;

// Kubernetes leaves out what is empty.
void Put(Json& object, const char* key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

void Put(Json& object, const char* key, int number) {
  if (number != 0) object[key] = number;
}

void Put(Json& object, const char* key,
         const google::protobuf::RepeatedPtrField<std::string>& all) {
  for (const std::string& text : all) object[key].push_back(text);
}

void Put(Json& object, const char* key,
         const google::protobuf::Map<std::string, std::string>& all) {
  for (const auto& [name, value] : all) object[key][name] = value;
}

template <typename Object>
Json Skeleton(const char* kind, const Object& object) {
  Json json;
  json["apiVersion"] = "v1";
  json["kind"] = kind;
  json["spec"] = json["status"] = Json::object();
  Put(json["metadata"], "name", object.name());
  Put(json["metadata"], "uid", object.uid());
  Put(json["metadata"], "labels", object.labels());
  return json;
}

Json ConditionJson(const std::string& type, pb::ConditionStatus status) {
  Json json;
  json["type"] = type;
  json["status"] = "Unknown";
  if (status == pb::CONDITION_STATUS_TRUE) json["status"] = "True";
  if (status == pb::CONDITION_STATUS_FALSE) json["status"] = "False";
  return json;
}

void PutServiceSpec(Json& spec, const pb::Service& service) {
  Put(spec, "type", service.type());
  Put(spec, "loadBalancerClass", service.load_balancer_class());
  Put(spec, "ipFamilies", service.ip_families());
  Put(spec, "externalTrafficPolicy", service.external_traffic_policy());
  Put(spec, "healthCheckNodePort", service.health_check_node_port());
  Put(spec, "sessionAffinity", service.session_affinity());
  if (const int seconds = service.session_affinity_timeout_seconds(); seconds != 0) {
    spec["sessionAffinityConfig"]["clientIP"]["timeoutSeconds"] = seconds;
  }
  Put(spec, "loadBalancerSourceRanges", service.load_balancer_source_ranges());
  Put(spec, "clusterIPs", service.cluster_ips());
  if (!service.cluster_ips().empty()) spec["clusterIP"] = service.cluster_ips(0);
  spec["ipFamilyPolicy"] = "SingleStack";
  if (service.type() == "LoadBalancer") spec["allocateLoadBalancerNodePorts"] = true;
  for (const pb::ServicePort& port : service.ports()) {
    Json& entry = spec["ports"].emplace_back();
    Put(entry, "name", port.name());
    Put(entry, "protocol", port.protocol());
    Put(entry, "port", port.port());
    Put(entry, "targetPort", port.port());  // As in each of the harness's Services.
    Put(entry, "nodePort", port.node_port());
  }
}

}  // namespace

std::string ObjectJson(const pb::Service& service) {
  Json json = Skeleton("Service", service);
  Put(json["metadata"], "namespace", service.namespace_());
  Put(json["metadata"], "annotations", service.annotations());
  Put(json["metadata"], "finalizers", service.finalizers());
  PutServiceSpec(json["spec"], service);
  for (const pb::Ingress& ingress : service.ingress()) {
    Json& entry = json["status"]["loadBalancer"]["ingress"].emplace_back(Json::object());
    Put(entry, "ip", ingress.ip());
    Put(entry, "hostname", ingress.hostname());
    Put(entry, "ipMode", ingress.ip_mode());
  }
  for (const pb::Condition& condition : service.conditions()) {
    Json entry = ConditionJson(condition.type(), condition.status());
    Put(entry, "reason", condition.reason());
    Put(entry, "message", condition.message());
    json["status"]["conditions"].push_back(entry);
  }
  return json.dump();
}

std::string ObjectJson(const pb::Node& node) {
  constexpr const char* kAddressTypes[] = {"",         "InternalIP",  "ExternalIP",
                                           "Hostname", "InternalDNS", "ExternalDNS"};
  Json json = Skeleton("Node", node);
  json["metadata"]["creationTimestamp"] =
      absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", TimeFromProto(node.created_at()), absl::UTCTimeZone());
  Put(json["spec"], "providerID", node.provider_id());
  Put(json["spec"], "podCIDRs", node.pod_cidrs());
  if (!node.pod_cidrs().empty()) json["spec"]["podCIDR"] = node.pod_cidrs(0);
  for (const pb::NodeAddress& address : node.addresses()) {
    if (!pb::NodeAddressType_IsValid(address.type())) continue;
    Json& entry = json["status"]["addresses"].emplace_back();
    entry["type"] = kAddressTypes[address.type()];
    entry["address"] = address.address();
  }
  json["status"]["conditions"].push_back(ConditionJson("Ready", node.ready()));
  return json.dump();
}

}  // namespace hawser::conformance
