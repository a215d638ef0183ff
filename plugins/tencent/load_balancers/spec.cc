#include "plugins/tencent/load_balancers/spec.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/text.h"
#include "hawser/server/service.h"
#include "plugins/tencent/api/config.h"

namespace hawser::tencent::lb {
namespace {

constexpr const char* kSubnet = "type-internal-subnet-id";
constexpr const char* kTkeSubnet = "service.kubernetes.io/qcloud-loadbalancer-internal-subnetid";

bool IsBalancerName(const std::string& name) {
  const auto starts_character = [](unsigned char byte) { return (byte & 0xc0) != 0x80; };
  const auto forbidden = [](unsigned char byte) {
    return absl::ascii_iscntrl(byte) || byte >= 0xf0;
  };
  return absl::c_count_if(name, starts_character) <= 80 && absl::c_none_of(name, forbidden);
}

// Upstream took any other word for the default, and so the load balancer was made.
std::optional<std::string> ReadChoice(cloud::AnnotationReader& reader, const pb::Service& service,
                                      const char* name, Origin origin) {
  if (origin != Origin::kAdopted) return reader.Choice(name);
  const std::string text = absl::AsciiStrToLower(AnnotationOf(service, name));
  const cloud::AnnotationType& type = Annotations().Row(name).type;
  if (absl::c_linear_search(type.choices, text)) return text;
  reader.Ignore(name, "it must be " + type.description);
  return std::nullopt;
}

void ReadPlacement(cloud::AnnotationReader& reader, const pb::Service& service, Origin origin,
                   Spec& spec) {
  spec.classic = ReadChoice(reader, service, "kind", origin) == "classic";
  const std::optional<std::string> type = ReadChoice(reader, service, "type", origin);
  spec.internal = type == "private";
  spec.subnet_id = AnnotationOf(service, kSubnet);
  const char* subnet_source = kSubnet;
  if (const std::string subnet = AnnotationOf(service, kTkeSubnet); !subnet.empty()) {
    if (origin == Origin::kAdopted) {
      reader.Ignore(kTkeSubnet, "it applies only to a new load balancer");
    } else if (type == "public" || (!spec.subnet_id.empty() && spec.subnet_id != subnet)) {
      reader.Reject(kTkeSubnet, "contradicts the annotations for the type and its subnet");
    } else {
      spec.internal = true;
      spec.subnet_id = subnet;
      subnet_source = kTkeSubnet;
    }
  }
  if (!spec.internal) reader.Ignore(kSubnet, "the type is not private, so the address is public");

  spec.name = AnnotationOf(service, "name");
  if (spec.name.empty()) spec.name = sdk::DefaultLoadBalancerName(service);
  if (origin != Origin::kNone) return;
  if (spec.classic) reader.Reject("kind", "can no longer be created; use application");
  if (spec.internal && !IsResourceId(spec.subnet_id, "subnet-")) {
    reader.Reject(subnet_source, "must be an id such as subnet-1a2b3c4d, as the type is private");
  }
  if (!IsBalancerName(spec.name)) {
    reader.Reject("name", "must have at most 80 characters, and no emoji or control character");
  }
}

void ReadPorts(cloud::AnnotationReader& reader, const pb::Service& service, Spec& spec) {
  const bool local = service.external_traffic_policy() == "Local";
  const std::optional<bool> follow = reader.Bool(kFollowEndpoints);
  if (local) spec.health_check_port = service.health_check_node_port();
  if (service.ports().empty()) reader.Fail("the Service has no ports");
  for (const pb::ServicePort& entry : service.ports()) {
    const Port port = {entry.protocol(), entry.port()};
    if (port.protocol != "TCP" && port.protocol != "UDP") {
      reader.Fail(absl::StrCat("port ", port.number, ": CLB takes TCP and UDP, not ",
                               QuotedExcerpt(port.protocol)));
    } else if (entry.node_port() == 0) {
      reader.Fail(absl::StrCat("port ", port.number,
                               " has no node port; set allocateLoadBalancerNodePorts to true"));
    }
    PortSpec& wanted = spec.ports[port] = {.node_port = entry.node_port()};
    // A UDP listener cannot ask kube-proxy whether its Node has a Pod.
    if (!local || port.protocol != "UDP" || spec.classic || !follow.value_or(true)) continue;
    if (!service.has_endpoints()) {
      spec.needs_endpoints = true;
      continue;
    }
    wanted.nodes.emplace();
    for (const pb::Endpoint& endpoint : service.endpoints().items()) {
      if (endpoint.port_name() == entry.name() && (endpoint.ready() || endpoint.serving())) {
        wanted.nodes->insert(endpoint.node_name());
      }
    }
  }
}

void WarnOfIgnoredFields(sdk::CallContext& context, const pb::Service& service) {
  const auto ranges = sdk::SourceRanges(service);
  if (!ranges.ok() || !sdk::AllowsAllSources(*ranges)) {
    context.AddWarning("SourceRangesIgnored",
                       "The source ranges are not enforced, so every client can connect. Bind a "
                       "security group to the load balancer to limit them");
  }
  if (!service.load_balancer_ip().empty()) {
    context.AddWarning("LoadBalancerIPIgnored",
                       "spec.loadBalancerIP has no effect: Tencent Cloud chooses the address");
  }
}

}  // namespace

const cloud::AnnotationTable& Annotations() {
  using Type = cloud::AnnotationType;
  static const auto* const kTable = new cloud::AnnotationTable(
      "service.beta.kubernetes.io/tencentcloud-loadbalancer-",
      {
          {"type", Type::OneOf({"public", "private"}), "public", "It cannot change afterwards"},
          {kSubnet, Type::Other("subnet id"), "",
           "Where a private address comes from. Required for that type, and read at creation"},
          {"kind", Type::OneOf({"application", "classic"}), "application",
           "A classic load balancer can be adopted, but not created"},
          {"name", Type::Other("up to 80 characters"), "`a` and the Service's UID",
           "The load balancer's name, read at creation"},
          {kFollowEndpoints, Type::Bool(), "true",
           "With the traffic policy Local, UDP goes only to Nodes that have endpoints. The plugin "
           "sets it on such a Service; `false` sends UDP to every Node"},
          {kAdoptedId, Type::Other("load balancer id"), "",
           "Written by the plugin on adoption. It cannot claim another load balancer"},
          {kTkeSubnet, Type::Other("subnet id"), "",
           "TKE's way to ask for a private load balancer in this subnet"},
          {kTkeExisting, Type::Other("load balancer id"), "",
           "Refused: reusing a load balancer is not implemented"},
          {kTkeOwned, Type::Other("load balancer id"), "",
           "Written by TKE, whose Service this then is. The plugin leaves it alone"},
      });
  return *kTable;
}

std::string AnnotationOf(const pb::Service& service, const char* name) {
  return cloud::Trimmed(cloud::AnnotationReader(Annotations(), service).Text(name));
}

absl::StatusOr<Spec> ParseSpec(sdk::CallContext& context, const pb::Service& service,
                               Origin origin) {
  cloud::AnnotationReader reader(Annotations(), service);
  Spec spec;
  ReadPlacement(reader, service, origin, spec);
  ReadPorts(reader, service, spec);
  if (service.session_affinity() == "ClientIP") {
    const int seconds = service.session_affinity_timeout_seconds();
    spec.session_seconds = seconds == 0 ? 3600 : std::clamp(seconds, 30, 3600);
  }
  if (!AnnotationOf(service, kTkeExisting).empty()) {
    reader.Reject(kTkeExisting, "asks to reuse a load balancer, which is not implemented");
  }
  if (!service.ip_families().empty() && !absl::c_linear_search(service.ip_families(), "IPv4")) {
    reader.Fail("IPv6 load balancers are not implemented; add IPv4 to spec.ipFamilies");
  }
  reader.CheckNames();
  WarnOfIgnoredFields(context, service);
  HAWSER_RETURN_IF_ERROR(reader.Report(context));
  return spec;
}

}  // namespace hawser::tencent::lb
