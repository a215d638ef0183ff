#include "host/ctl/plan/fields.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "host/kube/model/names.h"

namespace hawser::host::ctl {
namespace {

using kube::ConditionStatus;

std::optional<std::string> ConditionText(const kube::Condition& condition) {
  if (condition.status == ConditionStatus::kAbsent) return std::nullopt;
  const char* status = condition.status == ConditionStatus::kTrue ? "True" : "False";
  std::string text = condition.status == ConditionStatus::kUnknown ? "Unknown" : status;
  if (condition.reason.empty()) return text;
  return absl::StrCat(text, " (", condition.reason, condition.message.empty() ? "" : ": ",
                      condition.message, ")");
}

void AddEntries(absl::string_view prefix, const kube::StringMap& map, Fields& fields) {
  for (const auto [key, value] : map) fields[absl::StrCat(prefix, key)] = std::string(value);
}

void AddConditions(const std::vector<kube::Condition>& conditions, Fields& fields) {
  for (const kube::Condition& each : conditions)
    fields["condition " + each.type] = ConditionText(each);
}

void AddText(const char* name, const std::string& text, Fields& fields) {
  fields[name] = text.empty() ? std::nullopt : std::optional(text);
}

// Removes a member from the patch. Nullopt if it has none.
std::optional<Json> TakeMember(Json& patch, const char* section, const char* name) {
  if (!At(patch, {section}).contains(name)) return std::nullopt;
  std::optional<Json> taken(std::in_place, std::move(patch[section][name]));
  patch[section].erase(name);
  return taken;
}

Json TakeOrNull(Json& patch, const char* section, const char* name) {
  return TakeMember(patch, section, name).value_or(Json());
}

std::vector<kube::Condition> TakeConditions(Json& patch) {
  std::vector<kube::Condition> conditions;
  for (const Json& entry : TakeOrNull(patch, "status", "conditions")) {
    const std::string status = TextAt(entry, {"status"});
    kube::Condition& read = conditions.emplace_back(
        kube::Condition{TextAt(entry, {"type"}), ConditionStatus::kUnknown,
                        TextAt(entry, {"reason"}), TextAt(entry, {"message"})});
    if (status == "True") read.status = ConditionStatus::kTrue;
    if (status == "False") read.status = ConditionStatus::kFalse;
    if (entry.contains("$patch")) read.status = ConditionStatus::kAbsent;
  }
  return conditions;
}

// Whatever has not been taken from the patch, but for its guards.
Fields Leftovers(Json& patch) {
  Fields fields;
  TakeMember(patch, "metadata", "uid");
  TakeMember(patch, "metadata", "resourceVersion");
  const auto add = [&fields](const std::string& name, const Json& value) {
    fields[name] = value.is_string() ? value.get<std::string>() : kube::wire::Dump(value);
    if (value.is_null()) fields[name].reset();
  };
  const Json annotations = TakeOrNull(patch, "metadata", "annotations");
  for (const auto& entry : annotations.items()) add("annotation " + entry.key(), entry.value());
  for (const auto& section : patch.items()) {
    for (const auto& member : section.value().items()) add(member.key(), member.value());
  }
  return fields;
}

void ApplyNodeSpec(Json& patch, kube::Node& node) {
  if (const auto id = TakeMember(patch, "spec", "providerID")) node.provider_id = TextAt(*id, {});
  TakeMember(patch, "spec", "podCIDR");  // The first of podCIDRs.
  for (const Json& cidr : TakeOrNull(patch, "spec", "podCIDRs"))
    node.pod_cidrs.push_back(TextAt(cidr, {}));
  const std::optional<Json> taints = TakeMember(patch, "spec", "taints");
  if (!taints.has_value()) return;
  node.taints.clear();
  for (const Json& entry : *taints) {
    kube::Taint& taint = node.taints.emplace_back(
        kube::Taint{TextAt(entry, {"key"}), TextAt(entry, {"value"}), TextAt(entry, {"effect"})});
    if (absl::Time added;
        absl::ParseTime(absl::RFC3339_full, TextAt(entry, {"timeAdded"}), &added, nullptr)) {
      taint.time_added = added;
    }
  }
}

kube::Ingress IngressInPatch(const Json& entry) {
  kube::Ingress ingress{TextAt(entry, {"ip"}), TextAt(entry, {"hostname"}),
                        TextAt(entry, {"ipMode"})};
  for (const Json& port : At(entry, {"ports"})) {
    ingress.ports.push_back({static_cast<int32_t>(IntegerAt(port, {"port"})),
                             TextAt(port, {"protocol"}), TextAt(port, {"error"})});
  }
  return ingress;
}

void FormatIngress(std::string* out, const kube::Ingress& ingress) {
  if (ingress.hostname == kUnknownHostname) return absl::StrAppend(out, "(known once it is made)");
  absl::StrAppend(out, ingress.ip, ingress.ip.empty() || ingress.hostname.empty() ? "" : " ",
                  ingress.hostname, ingress.ip_mode == "Proxy" ? " (Proxy)" : "");
  for (const kube::IngressPort& port : ingress.ports) {
    absl::StrAppend(out, " ", port.port, "/", port.protocol, port.error.empty() ? "" : " ",
                    port.error);
  }
}

}  // namespace

kube::StringMap Merged(const kube::StringMap& map, const Json& changes) {
  std::map<absl::string_view, absl::string_view> merged;
  for (const auto [key, value] : map) merged[key] = value;
  if (!changes.is_object()) return map;
  for (const auto& [key, value] : changes.get_ref<const Json::object_t&>()) {
    if (value.is_string()) {
      merged[key] = value.get_ref<const std::string&>();
    } else {
      merged.erase(key);
    }
  }
  return kube::StringMap(std::vector<kube::StringMap::Entry>(merged.begin(), merged.end()));
}

Fields FieldsOf(const kube::Node& node) {
  Fields fields;
  AddEntries("label ", node.labels, fields);
  AddText("providerID", node.provider_id, fields);
  AddText("podCIDRs", absl::StrJoin(node.pod_cidrs, ", "), fields);
  const auto format = [](std::string* out, const kube::NodeAddress& each) {
    absl::StrAppend(out, each.type, " ", each.address);
  };
  AddText("addresses", absl::StrJoin(node.addresses, ", ", format), fields);
  for (const kube::Taint& taint : node.taints) fields["taint " + taint.key] = taint.effect;
  AddConditions({{"NetworkUnavailable", node.network_unavailable, node.network_unavailable_reason}},
                fields);
  AddText("annotation hawser/pod-cidr-claim", node.pod_cidr_claim, fields);
  return fields;
}

Fields FieldsOf(const kube::Service& service) {
  Fields fields;
  AddEntries("label ", service.labels, fields);
  AddEntries("annotation ", service.annotations, fields);
  for (const std::string& finalizer : service.finalizers) fields["finalizer " + finalizer] = "";
  AddText("ingress", absl::StrJoin(service.ingress, ", ", FormatIngress), fields);
  AddConditions(service.conditions, fields);
  return fields;
}

Fields FieldsOf(const kube::Pod& pod) {
  Fields fields;
  AddConditions(pod.readiness_gates, fields);
  return fields;
}

Fields FieldsOf(const kube::PersistentVolume& volume) {
  Fields fields;
  AddEntries("label ", volume.labels, fields);
  return fields;
}

Fields ApplyPatch(Json patch, kube::Node& node) {
  node.labels = Merged(node.labels, TakeOrNull(patch, "metadata", "labels"));
  const std::string claim(kube::kPodCidrClaimAnnotation);
  if (At(patch, {"metadata", "annotations"}).contains(claim)) {
    node.pod_cidr_claim = TextAt(patch, {"metadata", "annotations", claim.c_str()});
    patch["metadata"]["annotations"].erase(claim);
  }
  ApplyNodeSpec(patch, node);
  if (const std::optional<Json> addresses = TakeMember(patch, "status", "addresses")) {
    node.addresses.clear();
    for (const Json& entry : *addresses) {
      if (entry.contains("$patch")) continue;
      node.addresses.push_back({TextAt(entry, {"type"}), TextAt(entry, {"address"})});
    }
  }
  std::vector<kube::Condition> others;
  for (const kube::Condition& condition : TakeConditions(patch)) {
    if (condition.type == "NetworkUnavailable") {
      node.network_unavailable = condition.status;
      node.network_unavailable_reason = condition.reason;
    } else {
      others.push_back(condition);
    }
  }
  Fields rest = Leftovers(patch);
  AddConditions(others, rest);
  return rest;
}

Fields ApplyPatch(Json patch, kube::Service& service) {
  service.labels = Merged(service.labels, TakeOrNull(patch, "metadata", "labels"));
  service.annotations = Merged(service.annotations, TakeOrNull(patch, "metadata", "annotations"));
  for (const Json& name : TakeOrNull(patch, "metadata", "finalizers")) {
    service.finalizers.push_back(TextAt(name, {}));
  }
  for (const Json& name : TakeOrNull(patch, "metadata", "$deleteFromPrimitiveList/finalizers")) {
    std::erase(service.finalizers, TextAt(name, {}));
  }
  if (const std::optional<Json> status = TakeMember(patch, "status", "loadBalancer")) {
    service.ingress.clear();
    for (const Json& entry : At(*status, {"ingress"}))
      service.ingress.push_back(IngressInPatch(entry));
  }
  for (const kube::Condition& condition : TakeConditions(patch)) {
    std::erase_if(service.conditions, [&](const auto& old) { return old.type == condition.type; });
    if (condition.status != ConditionStatus::kAbsent) service.conditions.push_back(condition);
  }
  return Leftovers(patch);
}

Fields ApplyPatch(Json patch, kube::Pod& pod) {
  for (const kube::Condition& condition : TakeConditions(patch)) {
    for (kube::Condition& gate : pod.readiness_gates) {
      if (gate.type == condition.type) gate = condition;
    }
  }
  return Leftovers(patch);
}

Fields ApplyPatch(Json patch, kube::PersistentVolume& volume) {
  volume.labels = Merged(volume.labels, TakeOrNull(patch, "metadata", "labels"));
  const std::optional<Json> affinity = TakeMember(patch, "spec", "nodeAffinity");
  Fields rest = Leftovers(patch);
  if (!affinity.has_value()) return rest;
  volume.has_node_affinity = true;
  std::vector<std::string> terms;
  for (const Json& term : At(*affinity, {"required", "nodeSelectorTerms"})) {
    std::vector<std::string> parts;
    for (const Json& match : At(term, {"matchExpressions"})) {
      const auto format = [](std::string* out, const Json& value) { *out += TextAt(value, {}); };
      parts.push_back(absl::StrCat(TextAt(match, {"key"}), " ", TextAt(match, {"operator"}), " (",
                                   absl::StrJoin(At(match, {"values"}), ", ", format), ")"));
    }
    terms.push_back(absl::StrJoin(parts, " and "));
  }
  rest["nodeAffinity"] = absl::StrJoin(terms, ", or ");
  return rest;
}

std::set<std::string> AddressesInUse(const kube::Node& node) {
  std::set<std::string> addresses;
  // What a kubelet guesses before its Node is initialised is not in use yet.
  if (kube::IsUninitialized(node)) return addresses;
  for (const kube::NodeAddress& address : node.addresses) {
    if (absl::EndsWith(address.type, "IP")) addresses.insert(address.address);
  }
  return addresses;
}

std::set<std::string> AddressesInUse(const kube::Service& service) {
  std::set<std::string> addresses;
  for (const kube::Ingress& ingress : service.ingress)
    addresses.insert({ingress.ip, ingress.hostname});
  addresses.erase("");
  return addresses;
}

}  // namespace hawser::host::ctl
