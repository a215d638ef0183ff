#include "host/controllers/common/patch.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

#include "host/kube/model/names.h"
#include "host/kube/model/timestamp.h"

namespace hawser::host {
namespace {

using nlohmann::json;

json ConditionJson(const kube::Condition& condition) {
  if (condition.status == kube::ConditionStatus::kAbsent) {
    return {{"type", condition.type}, {"$patch", "delete"}};
  }
  const char* status = "Unknown";
  if (condition.status == kube::ConditionStatus::kTrue) status = "True";
  if (condition.status == kube::ConditionStatus::kFalse) status = "False";
  return {{"type", condition.type},
          {"status", status},
          {"reason", condition.reason},
          {"message", condition.message}};
}

void SetUnlessEmpty(json& object, const char* key, const std::string& value) {
  if (!value.empty()) object[key] = value;
}

json IngressJson(const kube::Ingress& ingress) {
  json entry = json::object();
  SetUnlessEmpty(entry, "ip", ingress.ip);
  SetUnlessEmpty(entry, "hostname", ingress.hostname);
  SetUnlessEmpty(entry, "ipMode", ingress.ip_mode);
  for (const kube::IngressPort& port : ingress.ports) {
    json& added =
        entry["ports"].emplace_back(json{{"port", port.port}, {"protocol", port.protocol}});
    SetUnlessEmpty(added, "error", port.error);
  }
  return entry;
}

}  // namespace

void Patch::SetEntry(const char* map, const kube::StringMap& present, absl::string_view key,
                     std::optional<absl::string_view> value) {
  if (present.Find(key) == value) return;
  body_["metadata"][map][std::string(key)] = value.has_value() ? json(std::string(*value)) : json();
}

void Patch::SetLabel(const kube::StringMap& present, absl::string_view key,
                     std::optional<absl::string_view> value) {
  SetEntry("labels", present, key, value);
}

void Patch::SetAnnotation(const kube::StringMap& present, absl::string_view key,
                          std::optional<absl::string_view> value) {
  SetEntry("annotations", present, key, value);
}

void Patch::SetFinalizer(const kube::Service& service, absl::string_view finalizer, bool wanted) {
  if (kube::HasFinalizer(service, finalizer) == wanted) return;
  json& list = body_["metadata"][wanted ? "finalizers" : "$deleteFromPrimitiveList/finalizers"];
  const json name = std::string(finalizer);
  if (std::find(list.begin(), list.end(), name) == list.end()) list.push_back(name);
}

void Patch::SetCondition(const std::vector<kube::Condition>& conditions,
                         const kube::Condition& condition, absl::Time now) {
  kube::Condition present{.type = condition.type};
  for (const kube::Condition& candidate : conditions) {
    if (candidate.type == condition.type) present = candidate;
  }
  if (present == condition) return;
  json& entry = body_["status"]["conditions"].emplace_back(ConditionJson(condition));
  if (condition.status != present.status && condition.status != kube::ConditionStatus::kAbsent) {
    entry["lastTransitionTime"] = kube::Timestamp(now);
  }
}

void Patch::SetNodeCondition(const kube::Condition& condition, absl::Time now) {
  json& entry = body_["status"]["conditions"].emplace_back(ConditionJson(condition));
  if (condition.status == kube::ConditionStatus::kAbsent) return;
  entry["lastTransitionTime"] = kube::Timestamp(now);
  entry["lastHeartbeatTime"] = kube::Timestamp(now);
}

void Patch::SetProviderId(absl::string_view provider_id) {
  body_["spec"]["providerID"] = std::string(provider_id);
}

void Patch::SetTaints(const kube::Node& node, const std::vector<kube::Taint>& taints) {
  if (node.taints == taints) return;
  json& list = body_["spec"]["taints"] = nullptr;
  for (const kube::Taint& taint : taints) {
    json& entry = list.emplace_back(json{{"key", taint.key}, {"effect", taint.effect}});
    SetUnlessEmpty(entry, "value", taint.value);
    if (taint.time_added.has_value()) entry["timeAdded"] = kube::Timestamp(*taint.time_added);
  }
}

void Patch::SetAddresses(const kube::Node& node, const std::vector<kube::NodeAddress>& addresses) {
  if (node.addresses == addresses) return;
  json& list = body_["status"]["addresses"] = json::array();
  for (const kube::NodeAddress& address : addresses) {
    list.push_back({{"type", address.type}, {"address", address.address}});
  }
  // Without the directive the server merges by type, and two InternalIPs become one. With it and no
  // list to replace, the server drops the whole field.
  if (!node.addresses.empty()) list.push_back({{"$patch", "replace"}});
}

void Patch::SetIngress(const kube::Service& service, const std::vector<kube::Ingress>& ingress) {
  if (service.ingress == ingress) return;
  json& list = body_["status"]["loadBalancer"]["ingress"] = nullptr;
  for (const kube::Ingress& entry : ingress) list.push_back(IngressJson(entry));
}

std::string Patch::Guarded(absl::string_view uid, kube::ResourceVersion version) const {
  // Joined as text, since a copy of the tree costs more than all the rest. Keys here are our own.
  const auto dump = [](const json& value) {
    return value.dump(-1, ' ', false, json::error_handler_t::replace);
  };
  std::string metadata =
      absl::StrCat(R"("resourceVersion":")", version.value, R"(","uid":)", dump(std::string(uid)));
  std::string others;
  for (const auto& part : body_.items()) {
    if (part.key() != "metadata") {
      absl::StrAppend(&others, ",\"", part.key(), "\":", dump(part.value()));
      continue;
    }
    for (const auto& field : part.value().items()) {
      absl::StrAppend(&metadata, ",\"", field.key(), "\":", dump(field.value()));
    }
  }
  return absl::StrCat(R"({"metadata":{)", metadata, "}", others, "}");
}

}  // namespace hawser::host
