#include "plugins/gcp/load_balancers/spec.h"

#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/load_balancer.h"
#include "hawser/cloud/text.h"
#include "hawser/server/service.h"
#include "plugins/gcp/config/syntax.h"

namespace hawser::gcp::lb {
namespace {

using cloud::AnnotationReader;

constexpr char kType[] = "networking.gke.io/load-balancer-type";
constexpr char kOldType[] = "cloud.google.com/load-balancer-type";
constexpr char kSubnet[] = "networking.gke.io/internal-load-balancer-subnet";
constexpr char kGlobalAccess[] = "networking.gke.io/internal-load-balancer-allow-global-access";
constexpr char kShare[] = "alpha.cloud.google.com/load-balancer-backend-share";
constexpr char kOldShare[] = "cloud.google.com/load-balancer-backend-share";
constexpr char kTier[] = "cloud.google.com/network-tier";
constexpr char kRegionalBackend[] = "cloud.google.com/l4-rbs";
constexpr char kBackendConfig[] = "cloud.google.com/backend-config";
constexpr const char* kOfIngressGce[] = {"networking.gke.io/weighted-load-balancing",
                                         "networking.gke.io/load-balancer-subnet",
                                         "networking.gke.io/l4-strong-session-affinity"};

cloud::AnnotationTable MakeTable() {
  using Type = cloud::AnnotationType;
  const Type kind = Type::OneOf({"Internal", "External"});
  std::vector<cloud::Annotation> rows = {
      {kType, kind, "External", "The kind of load balancer. A change gives a new address."},
      {kOldType, kind, "External", "The older name. It counts only without the one above."},
      {kSubnet, Type::Other("subnet name"), "the cluster's",
       "Internal: where the address lies. A change gives a new one."},
      {kGlobalAccess, Type::Bool(), "false", "Internal: admit clients from other regions."},
      {kShare, Type::Bool(), "false",
       "Internal, traffic policy Cluster: share one backend service with other such Services."},
      {kOldShare, Type::Bool(), "false", "Another name for the one above."},
      {kTier, Type::OneOf({"Premium", "Standard"}), "Premium",
       "External: the network tier. A change gives a new address; removing the annotation does "
       "not."},
      {kRegionalBackend, Type::OneOf({"enabled"}), "",
       "External: leave a new Service to ingress-gce."},
      {"cloud.google.com/neg", Type::Other("JSON"), "",
       "Standalone network endpoint groups, if the config turns them on."},
      {kBackendConfig, Type::Other("JSON"), "",
       "No effect: it is for the load balancers of Ingresses."}};
  for (const char* name : kOfIngressGce) {
    rows.push_back({name, Type::Other("text"), "", "No effect: only ingress-gce reads it."});
  }
  return {"", std::move(rows)};
}

const char* TypeKey(const AnnotationReader& annotations) {
  return annotations.Has(kType) ? kType : kOldType;
}

bool SaysInternal(const AnnotationReader& annotations) {
  const std::string type = annotations.Text(TypeKey(annotations));
  return type == "Internal" || type == "internal";
}

class Parser {
 public:
  Parser(const pb::Service& service, bool established)
      : service_(service), established_(established), annotations_(Annotations(), service) {}

  absl::StatusOr<Spec> Run(sdk::CallContext& context) && {
    spec_.kind = WantedKind(service_);
    spec_.affinity = service_.session_affinity() == "ClientIP" ? "CLIENT_IP" : "NONE";
    if (service_.external_traffic_policy() == "Local") {
      spec_.health_check_node_port = service_.health_check_node_port();
    }
    ReadType(context);
    ReadPorts();
    ReadAddresses(context);
    ReadSources();
    spec_.kind == Kind::kInternal ? ReadInternal() : ReadExternal();
    annotations_.Ignore(kBackendConfig,
                        "a BackendConfig applies to the load balancer of an Ingress, not to a "
                        "passthrough one");
    for (const char* name : kOfIngressGce) annotations_.Ignore(name, "only ingress-gce reads it");
    annotations_.CheckNames();
    HAWSER_RETURN_IF_ERROR(annotations_.Report(context));
    return std::move(spec_);
  }

 private:
  void Doubt(const char* name, absl::string_view cause) {
    if (!established_) return annotations_.Reject(name, cause);
    annotations_.Ignore(name, absl::StrCat(QuotedExcerpt(annotations_.Text(name)), " ", cause));
  }

  // Reading "True" as true would change a load balancer that the predecessor built.
  bool IsTrue(const char* name) {
    const std::string text = annotations_.Text(name);
    if (text != "true" && !text.empty() && !absl::EqualsIgnoreCase(text, "false")) {
      Doubt(name, "must be true or false");
    }
    return text == "true";
  }

  void ReadType(sdk::CallContext& context) {
    const std::string type = annotations_.Text(TypeKey(annotations_));
    if (SaysInternal(annotations_)) {
      if (spec_.kind == Kind::kInternal) return;
      context.AddWarning("ConflictingConfiguration",
                         absl::StrCat("annotation ", TypeKey(annotations_),
                                      " has no effect: the loadBalancerClass is an external one"));
    } else if (!type.empty() && !absl::EqualsIgnoreCase(type, "External")) {
      Doubt(TypeKey(annotations_), "must be one of: Internal, External");
    }
  }

  void ReadPorts() {
    if (service_.ports().empty()) return annotations_.Fail("spec.ports is empty");
    spec_.protocol = service_.ports(0).protocol();
    for (const pb::ServicePort& port : service_.ports()) spec_.ports.insert(port.port());
    if (HasMixedProtocols(service_)) {
      annotations_.Fail("spec.ports: mixed protocols are not supported; use a Service for each");
    } else if (spec_.protocol != "TCP" && spec_.protocol != "UDP") {
      annotations_.Fail(absl::StrCat("spec.ports: protocol ", QuotedExcerpt(spec_.protocol),
                                     " is not supported, only TCP and UDP"));
    }
  }

  void ReadAddresses(sdk::CallContext& context) {
    const auto ipv4 = [](absl::string_view text) { return cloud::AsIpv4(cloud::Trimmed(text)); };
    spec_.requested_ip = ipv4(service_.load_balancer_ip());
    if (spec_.requested_ip.empty() && !service_.load_balancer_ip().empty()) {
      annotations_.Fail(
          absl::StrCat("spec.loadBalancerIP: ", QuotedExcerpt(service_.load_balancer_ip()),
                       " is not an IPv4 address"));
    }
    if (!service_.ingress().empty()) spec_.published_ip = ipv4(service_.ingress(0).ip());
    if (!absl::c_linear_search(service_.ip_families(), "IPv6")) return;
    if (service_.ip_families_size() == 1) {
      return annotations_.Fail("spec.ipFamilies: these load balancers have no IPv6 address");
    }
    context.AddWarning("IPv6NotSupported", "The load balancer has an IPv4 address only");
  }

  void ReadSources() {
    const absl::StatusOr<std::vector<Cidr>> ranges = sdk::SourceRanges(service_);
    if (!ranges.ok()) return annotations_.Fail(ranges.status().message());
    for (const Cidr& range : *ranges) {
      if (range.is_v4()) spec_.sources.insert(range.ToString());
    }
    // A rule with no source is open to all.
    if (spec_.sources.empty()) annotations_.Fail("the source ranges must include one of IPv4");
  }

  void ReadExternal() {
    const std::string tier = annotations_.Text(kTier);
    if (!tier.empty() && tier != "Premium" && tier != "Standard") {
      annotations_.Reject(kTier, "must be one of: Premium, Standard");
    }
    spec_.tier = absl::AsciiStrToUpper(tier);
    for (const char* name : {kSubnet, kGlobalAccess, kShare, kOldShare}) {
      annotations_.Ignore(name, "it applies to an internal load balancer");
    }
    if (annotations_.Text(kRegionalBackend) == "enabled") {
      annotations_.Ignore(kRegionalBackend, "this load balancer keeps its target pool");
    } else if (!annotations_.Text(kRegionalBackend).empty()) {
      annotations_.Ignore(kRegionalBackend, "its only value is enabled");
    }
  }

  void ReadInternal() {
    spec_.subnet = std::string(absl::StripAsciiWhitespace(annotations_.Text(kSubnet)));
    if (!spec_.subnet.empty() && !IsName(spec_.subnet)) annotations_.Reject(kSubnet, kNotAName);
    spec_.global_access = IsTrue(kGlobalAccess);
    for (const char* name : {kShare, kOldShare}) {
      if (!IsTrue(name)) continue;
      spec_.share_backend = spec_.health_check_node_port == 0;
      if (!spec_.share_backend) annotations_.Ignore(name, "the traffic policy is Local");
    }
    for (const char* name : {kTier, kRegionalBackend}) {
      annotations_.Ignore(name, "it applies to an external load balancer");
    }
  }

  const pb::Service& service_;
  const bool established_;
  AnnotationReader annotations_;
  Spec spec_;
};

}  // namespace

const KindNames& NamesOf(Kind kind) {
  static constexpr KindNames kExternalNames = {"networking.gke.io/l4-regional-external-legacy",
                                               "gke.networking.io/l4-netlb-v1",
                                               "networking.gke.io/target-pool"};
  static constexpr KindNames kInternalNames = {"networking.gke.io/l4-regional-internal-legacy",
                                               "gke.networking.io/l4-ilb-v1",
                                               "networking.gke.io/backend-service"};
  return kind == Kind::kInternal ? kInternalNames : kExternalNames;
}

const cloud::AnnotationTable& Annotations() {
  static const auto* const kTable = new cloud::AnnotationTable(MakeTable());
  return *kTable;
}

Kind WantedKind(const pb::Service& service) {
  for (const Kind kind : kKinds) {
    if (service.load_balancer_class() == NamesOf(kind).load_balancer_class) return kind;
  }
  return SaysInternal(AnnotationReader(Annotations(), service)) ? Kind::kInternal : Kind::kExternal;
}

Kind KindOf(JsonView resource) {
  const bool internal = resource["loadBalancingScheme"].Text() == "INTERNAL" ||
                        resource["addressType"].Text() == "INTERNAL";
  return internal ? Kind::kInternal : Kind::kExternal;
}

bool IsForeignRule(JsonView rule) {
  return KindOf(rule) == Kind::kExternal && !rule["backendService"].Text().empty();
}

std::set<Kind> BuiltKinds(const pb::Service& service, JsonView rule) {
  std::set<Kind> kinds;
  if (rule.exists() && !IsForeignRule(rule)) kinds.insert(KindOf(rule));
  for (const Kind kind : kKinds) {
    if (cloud::HasFinalizer(service, NamesOf(kind).finalizer)) kinds.insert(kind);
  }
  return kinds;
}

std::optional<std::string> WhyElsewhere(const Cluster& cluster, const pb::Service& service,
                                        JsonView rule) {
  if (IsForeignRule(rule)) return "its external forwarding rule has a backend service";
  const Kind kind = WantedKind(service);
  // The host sends no Service of another controller's class.
  if (!service.load_balancer_class().empty() ||
      cloud::HasFinalizer(service, NamesOf(kind).finalizer)) {
    return std::nullopt;
  }
  if (kind == Kind::kInternal) {
    if (KindOf(rule) == Kind::kInternal) return std::nullopt;
    if (cluster.config.leave_new_internal) return "alpha-features has ILBSubsets";
    if (cloud::HasFinalizer(service, "gke.networking.io/l4-ilb-v2")) {
      return "it has ingress-gce's finalizer";
    }
    return std::nullopt;
  }
  if (AnnotationReader(Annotations(), service).Text(kRegionalBackend) == "enabled") {
    return absl::StrCat("it has the annotation ", kRegionalBackend);
  }
  if (cloud::HasFinalizer(service, "gke.networking.io/l4-netlb-v2") ||
      cloud::HasFinalizer(service, "gke.networking.io/l4-netlb-v3")) {
    return "it has ingress-gce's finalizer";
  }
  if (cluster.flags.leave_new_external) return "--enable-rbs-default-l4-netlb is set";
  return std::nullopt;
}

bool HasMixedProtocols(const pb::Service& service) {
  return absl::c_any_of(service.ports(), [&](const pb::ServicePort& port) {
    return port.protocol() != service.ports(0).protocol();
  });
}

absl::StatusOr<Spec> ParseService(const pb::Service& service, bool established,
                                  sdk::CallContext& context) {
  return Parser(service, established).Run(context);
}

}  // namespace hawser::gcp::lb
