#include "host/ctl/plan/manifest.h"

#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

#include "hawser/base/files.h"
#include "hawser/base/status.h"
#include "hawser/base/suggest.h"
#include "hawser/base/text.h"
#include "host/ctl/plan/fields.h"
#include "host/kube/model/syntax.h"

namespace hawser::host::ctl {
namespace {

constexpr const char* kLastApplied = "kubectl.kubernetes.io/last-applied-configuration";
constexpr int32_t kFirstNodePort = 30000;

// Each document with the number of the line before its first.
std::vector<std::pair<size_t, std::string>> SplitDocuments(absl::string_view text) {
  std::vector<std::pair<size_t, std::string>> documents(1);
  size_t number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (line == "---" || absl::StartsWith(line, "--- ")) documents.emplace_back(number, "");
    absl::StrAppend(&documents.back().second, line, "\n");
    ++number;
  }
  return documents;
}

// kubectl refuses such a file too, and a misspelt field would change the plan without a word.
absl::Status CheckMembers(const Json& map, absl::string_view where, absl::string_view allowed) {
  if (map.is_null()) return absl::OkStatus();
  if (!map.is_object()) return absl::InvalidArgumentError(absl::StrCat(where, " must be a map"));
  const std::vector<std::string> names = absl::StrSplit(allowed, ' ');
  for (const auto& member : map.items()) {
    if (absl::c_linear_search(names, member.key())) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        where, " has no field ", QuotedExcerpt(member.key()), DidYouMean(member.key(), names)));
  }
  return absl::OkStatus();
}

absl::Status CheckManifest(const Json& manifest) {
  for (const char* part : {"name", "namespace"}) {
    if (!kube::IsDnsSubdomain(TextAt(manifest, {"metadata", part}))) {
      return absl::InvalidArgumentError(
          absl::StrCat("metadata.", part, " is missing or not valid"));
    }
  }
  for (const char* part : {"labels", "annotations"}) {
    const Json& map = At(manifest, {"metadata", part});
    if ((!map.is_null() && !map.is_object()) ||
        absl::c_any_of(map, [](const Json& value) { return value.is_structured(); })) {
      return absl::InvalidArgumentError(
          absl::StrCat("metadata.", part, " must be a map of strings"));
    }
  }
  HAWSER_RETURN_IF_ERROR(CheckMembers(manifest, "it", "apiVersion kind metadata spec status"));
  HAWSER_RETURN_IF_ERROR(CheckMembers(
      At(manifest, {"metadata"}), "metadata",
      "name namespace labels annotations finalizers ownerReferences uid resourceVersion generation "
      "generateName creationTimestamp deletionTimestamp deletionGracePeriodSeconds managedFields "
      "selfLink"));
  HAWSER_RETURN_IF_ERROR(CheckMembers(
      At(manifest, {"spec"}), "spec",
      "type ports selector clusterIP clusterIPs externalIPs externalName externalTrafficPolicy "
      "healthCheckNodePort internalTrafficPolicy ipFamilies ipFamilyPolicy loadBalancerClass "
      "loadBalancerIP loadBalancerSourceRanges allocateLoadBalancerNodePorts sessionAffinity "
      "sessionAffinityConfig publishNotReadyAddresses trafficDistribution"));
  for (const Json& port : At(manifest, {"spec", "ports"})) {
    HAWSER_RETURN_IF_ERROR(
        CheckMembers(port, "a port", "name protocol appProtocol port targetPort nodePort"));
  }
  return absl::OkStatus();
}

absl::Status CollectServices(Json document, std::vector<Json>& services) {
  if (TextAt(document, {"kind"}) == "List" || TextAt(document, {"kind"}) == "ServiceList") {
    for (const Json& item : At(document, {"items"}))
      HAWSER_RETURN_IF_ERROR(CollectServices(item, services));
  }
  if (TextAt(document, {"kind"}) != "Service" || TextAt(document, {"apiVersion"}) != "v1") {
    return absl::OkStatus();
  }
  if (At(document, {"metadata"}).is_object() && At(document, {"metadata", "namespace"}).is_null()) {
    document["metadata"]["namespace"] = "default";
  }
  HAWSER_RETURN_IF_ERROR(
      Annotate(CheckManifest(document),
               absl::StrCat("Service ", QuotedExcerpt(TextAt(document, {"metadata", "name"})))));
  services.push_back(std::move(document));
  return absl::OkStatus();
}

// What was applied last time and is no longer in the file goes.
void RemoveDropped(const Json& last, const Json& manifest, Json& live) {
  if (!last.is_object() || !live.is_object()) return;
  for (const auto& member : last.items()) {
    if (!live.contains(member.key())) continue;
    const Json& now = At(manifest, {member.key().c_str()});
    if (member.value().is_object()) {
      RemoveDropped(member.value(), now, live[member.key()]);
    } else if (now.is_null()) {
      live.erase(member.key());
    }
  }
}

// A file's scalars are all text, and the API server's are typed.
std::string ScalarAt(const Json& value, kube::wire::JsonPath path, const char* usual = "") {
  const Json& found = At(value, path);
  if (found.is_null() || (found.is_string() && TextAt(found, {}).empty())) return usual;
  return found.is_string() ? found.get<std::string>() : kube::wire::Dump(found);
}

std::vector<std::string> TextsAt(const Json& spec, const char* name) {
  std::vector<std::string> texts;
  for (const Json& item : At(spec, {name})) texts.push_back(ScalarAt(item, {}));
  return texts;
}

// Reads a spec, and keeps the first mistake in it.
class SpecReader {
 public:
  SpecReader(const kube::ServiceSpec& old, const kube::Store<kube::Service>& services)
      : old_(old), services_(services) {}

  kube::ServiceSpec Read(const Json& from) {
    kube::ServiceSpec spec;
    spec.type = OneOf(from, "type", {"ClusterIP", "LoadBalancer", "NodePort", "ExternalName"});
    spec.session_affinity = OneOf(from, "sessionAffinity", {"None", "ClientIP"});
    if (spec.session_affinity == "ClientIP") {
      spec.session_affinity_timeout_seconds =
          Number(At(from, {"sessionAffinityConfig", "clientIP"}), "timeoutSeconds", "10800", 86400);
    }
    spec.external_ips = TextsAt(from, "externalIPs");
    spec.cluster_ips = TextsAt(from, "clusterIPs");
    spec.ip_families = Families(from);
    for (const Json& port : At(from, {"ports"})) spec.ports.push_back(ReadPort(port));
    if (spec.type != "LoadBalancer") return spec;

    spec.load_balancer_class = ScalarAt(from, {"loadBalancerClass"});
    spec.load_balancer_ip = ScalarAt(from, {"loadBalancerIP"});
    spec.load_balancer_source_ranges = TextsAt(from, "loadBalancerSourceRanges");
    spec.external_traffic_policy = OneOf(from, "externalTrafficPolicy", {"Cluster", "Local"});
    if (spec.ports.empty()) Fail("spec.ports is required");
    if (old_.type == spec.type && old_.load_balancer_class != spec.load_balancer_class) {
      Fail("the API server lets no load balancer change its loadBalancerClass");
    }
    if (ScalarAt(from, {"allocateLoadBalancerNodePorts"}) != "false") AllocateNodePorts(spec);
    if (spec.external_traffic_policy == "Local") {
      spec.health_check_node_port = Number(from, "healthCheckNodePort", "0");
      if (spec.health_check_node_port == 0) spec.health_check_node_port = FreePort(spec);
    }
    return spec;
  }

  [[nodiscard]] const absl::Status& mistake() const { return mistake_; }
  [[nodiscard]] bool made_up_port() const { return made_up_port_; }

 private:
  void Fail(absl::string_view message) { mistake_.Update(absl::InvalidArgumentError(message)); }

  // The first choice is the default.
  std::string OneOf(const Json& from, const char* name, const std::vector<std::string>& choices) {
    std::string text = ScalarAt(from, {name}, choices.front().c_str());
    if (!absl::c_linear_search(choices, text)) {
      Fail(absl::StrCat(name, " cannot be ", QuotedExcerpt(text), DidYouMean(text, choices)));
    }
    return text;
  }

  int32_t Number(const Json& from, const char* name, const char* usual, int32_t most = 65535) {
    int32_t number = 0;
    if (!absl::SimpleAtoi(ScalarAt(from, {name}, usual), &number) || number < 0 || number > most) {
      Fail(absl::StrCat(name, " must be a number up to ", most));
    }
    return number;
  }

  // The API server's own Service shows the cluster's primary family.
  [[nodiscard]] std::vector<std::string> Families(const Json& from) const {
    std::vector<std::string> families = TextsAt(from, "ipFamilies");
    const auto own = services_.Find("default/kubernetes");
    if (families.empty() && own != nullptr) families = own->spec.ip_families;
    if (families.empty()) families = {"IPv4"};
    const std::string policy = ScalarAt(from, {"ipFamilyPolicy"});
    const bool both =
        policy == "RequireDualStack" ||
        (policy == "PreferDualStack" && absl::c_any_of(services_.objects(), [](const auto& each) {
           return each.second->spec.ip_families.size() == 2;
         }));
    if (both && families.size() == 1)
      families.emplace_back(families[0] == "IPv4" ? "IPv6" : "IPv4");
    return families;
  }

  kube::ServicePort ReadPort(const Json& from) {
    kube::ServicePort port{.name = ScalarAt(from, {"name"}),
                           .protocol = OneOf(from, "protocol", {"TCP", "UDP", "SCTP"}),
                           .port = Number(from, "port", ""),
                           .node_port = Number(from, "nodePort", "0"),
                           .app_protocol = ScalarAt(from, {"appProtocol"})};
    port.target_port = ScalarAt(from, {"targetPort"}, absl::StrCat(port.port).c_str());
    return port;
  }

  void AllocateNodePorts(kube::ServiceSpec& spec) {
    for (kube::ServicePort& port : spec.ports) {
      for (const kube::ServicePort& old : old_.ports) {
        if (port.node_port == 0 && old.port == port.port) port.node_port = old.node_port;
      }
    }
    for (kube::ServicePort& port : spec.ports) {
      for (const kube::ServicePort& old : old_.ports) {
        if (port.node_port == 0 && old.name == port.name) port.node_port = old.node_port;
      }
      if (port.node_port == 0) port.node_port = FreePort(spec);
    }
  }

  int32_t FreePort(const kube::ServiceSpec& spec) {
    std::set<int32_t> taken;
    const auto take = [&taken](const kube::ServiceSpec& each) {
      taken.insert(each.health_check_node_port);
      for (const kube::ServicePort& port : each.ports) taken.insert(port.node_port);
    };
    take(spec);
    for (const auto& [key, service] : services_.objects()) take(service->spec);
    int32_t port = kFirstNodePort;
    while (taken.contains(port)) ++port;
    made_up_port_ = true;
    return port;
  }

  const kube::ServiceSpec& old_;
  const kube::Store<kube::Service>& services_;
  absl::Status mistake_;
  bool made_up_port_ = false;
};

}  // namespace

absl::StatusOr<std::vector<Json>> ReadServiceManifests(absl::string_view text) {
  HAWSER_ASSIGN_OR_RETURN(const std::string clean, NormalizeText(text));
  std::vector<Json> services;
  for (const auto& [lines_before, document] : SplitDocuments(clean)) {
    const absl::StatusOr<YamlNode> tree = ParseYaml(document);
    // Again in its place, so that the error has the file's line number.
    if (!tree.ok()) return ParseYaml(std::string(lines_before, '\n') + document).status();
    HAWSER_RETURN_IF_ERROR(CollectServices(JsonFromYaml(*tree), services));
  }
  if (services.empty())
    return absl::InvalidArgumentError("it holds no Service (apiVersion: v1, kind: Service)");
  return services;
}

std::string KeyOfManifest(const Json& manifest) {
  return absl::StrCat(TextAt(manifest, {"metadata", "namespace"}), "/",
                      TextAt(manifest, {"metadata", "name"}));
}

absl::StatusOr<bool> ApplyManifest(const Json& manifest, const Json& live,
                                   kube::Store<kube::Service>& services) {
  Json object = live;
  if (const auto last =
          kube::wire::ParseObject(TextAt(live, {"metadata", "annotations", kLastApplied}));
      last.ok()) {
    RemoveDropped(*last, manifest, object);
  }
  object.merge_patch(manifest);

  // Cloud names are made from the start of a UID, so that is the part that differs.
  kube::Service service{
      .ns = TextAt(manifest, {"metadata", "namespace"}),
      .name = TextAt(manifest, {"metadata", "name"}),
      .uid = absl::StrFormat("%08x-0000-4000-8000-000000000000", services.objects().size()),
      .version = {1}};
  if (const auto present = services.Find(service.key())) service = *present;
  service.labels = Merged({}, At(object, {"metadata", "labels"}));
  service.annotations =
      Merged(Merged({}, At(object, {"metadata", "annotations"})), {{kLastApplied, nullptr}});
  SpecReader reader(service.spec, services);
  kube::ServiceSpec spec = reader.Read(At(object, {"spec"}));
  HAWSER_RETURN_IF_ERROR(Annotate(reader.mistake(), absl::StrCat("Service ", service.key())));
  service.spec = std::move(spec);
  if (service.spec.type != "LoadBalancer") service.ingress.clear();
  services.Put(std::move(service));
  return reader.made_up_port();
}

}  // namespace hawser::host::ctl
