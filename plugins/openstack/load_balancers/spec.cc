#include "plugins/openstack/load_balancers/spec.h"

#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

#include "hawser/base/text.h"
#include "hawser/cloud/text.h"
#include "hawser/http/url.h"
#include "hawser/server/service.h"
#include "plugins/openstack/api/names.h"
#include "plugins/openstack/load_balancers/annotations.h"

namespace hawser::openstack::lb {
namespace {

using cloud::Trimmed;

std::string FirstSet(std::initializer_list<std::string> values) {
  for (const std::string& value : values) {
    if (!value.empty()) return value;
  }
  return "";
}

Names NamesOf(const std::string& cluster, const pb::Service& service) {
  const std::string suffix = absl::StrCat("_", service.namespace_(), "_", service.name());
  const std::string name = sdk::ServiceName(service);
  return {
      .balancer = Cut(absl::StrCat(kServicePrefix, cluster, suffix)),
      .legacy = sdk::DefaultLoadBalancerName(service),
      .suffix = suffix,
      .description =
          Cut(absl::StrCat("Kubernetes external service ", name, " from cluster ", cluster)),
      .floating_ip_description =
          Cut(absl::StrCat(kFloatingIpMark, " ", name, " from cluster ", cluster)),
      .group = Cut(
          absl::StrCat("lb-sg-", service.uid(), "-", service.namespace_(), "-", service.name())),
      .group_description = Cut(
          absl::StrCat("Security Group for ", name, " Service LoadBalancer in cluster ", cluster)),
      .uid_tag = absl::StrCat(kUidTagPrefix, service.uid()),
  };
}

class SpecParser {
 public:
  SpecParser(const BalancerConfig& config, const pb::Service& service,
             cloud::AnnotationReader& reader)
      : config_(config), service_(service), reader_(reader) {}

  Spec Parse(const std::string& cluster) {
    spec_.names = NamesOf(cluster, service_);
    spec_.ipv4 = service_.ip_families().empty() || service_.ip_families(0) != "IPv6";
    spec_.internal = Flag(kInternal).value_or(false) || config_.internal;
    ReadAddresses();
    ReadPlacement();
    ReadListeners();
    ReadSourceRanges();
    ReadPorts();
    ReadBackends();
    reader_.CheckNames();
    return spec_;
  }

 private:
  [[nodiscard]] std::string Text(const char* name) const { return Trimmed(reader_.Text(name)); }
  // An empty annotation overrides the config too.
  [[nodiscard]] std::string TextOr(const char* name, const std::string& fallback) const {
    return reader_.Has(name) ? Text(name) : fallback;
  }
  std::string Id(const char* name) {
    std::string text = Text(name);
    if (text.empty() || IsUuid(text)) return text;
    reader_.Reject(name, "must be an id, in the form of a UUID");
    return "";
  }
  std::string IdOr(const char* name, const std::string& fallback) {
    return reader_.Has(name) ? Id(name) : fallback;
  }
  int Number(const char* name, int fallback) {
    return Text(name).empty() ? fallback : reader_.Integer(name).value_or(fallback);
  }
  // cloud-provider-openstack takes "True" for the default. Taking it for true could, at a takeover,
  // delete a floating IP that is in use.
  std::optional<bool> Flag(const char* name) {
    const std::string text = reader_.Text(name);
    if (text == "true" || text == "false") return text == "true";
    if (!Text(name).empty()) reader_.Reject(name, "must be exactly true or false");
    return std::nullopt;
  }

  void ReadAddresses() {
    spec_.balancer_id = Id(kBalancerId);
    spec_.recorded_address = Text(kAddress);
    spec_.has_ingress = !service_.ingress().empty();
    spec_.known_addresses = {spec_.recorded_address};
    for (const pb::Ingress& ingress : service_.ingress())
      spec_.known_addresses.insert(ingress.ip());
    // A deletion ignores mistakes, and must not release an address that was meant to be kept.
    spec_.keep_floating_ip = Flag("keep-floatingip").value_or(!Text("keep-floatingip").empty());
    spec_.hostname = absl::AsciiStrToLower(Text("hostname"));
    if (!spec_.hostname.empty() &&
        (!http::IsHost(spec_.hostname) || IpAddress::Parse(spec_.hostname).ok())) {
      reader_.Reject("hostname", "must be a DNS name");
    }
    const std::string requested = Trimmed(service_.load_balancer_ip());
    if (requested.empty()) return;
    const absl::StatusOr<IpAddress> ip = IpAddress::Parse(requested);
    if (ip.ok() && ip->is_v4() == spec_.ipv4) {
      spec_.requested_address = ip->ToString();
    } else {
      reader_.Fail(absl::StrCat("spec.loadBalancerIP: ", QuotedExcerpt(requested), " is not an ",
                                spec_.ipv4 ? "IPv4" : "IPv6", " address"));
    }
  }

  void ReadPlacement() {
    Placement of_class;
    if (const std::string name = Text("class"); config_.classes.contains(name)) {
      of_class = config_.classes.at(name);
    } else if (!name.empty()) {
      reader_.Reject("class", "names no [LoadBalancerClass] of the config");
    }
    const Placement& global = config_.placement;
    const Placement first = spec_.internal ? Placement() : of_class;
    const std::string subnet = FirstSet({Id("subnet-id"), of_class.subnet_id, global.subnet_id});
    Placement& placement = spec_.placement;
    placement.subnet_id = FirstSet({first.subnet_id, subnet});
    placement.network_id =
        FirstSet({first.network_id, Id("network-id"), of_class.network_id, global.network_id});
    placement.member_subnet_id = FirstSet({Id("member-subnet-id"), of_class.member_subnet_id,
                                           global.member_subnet_id, global.subnet_id, subnet});
    placement.floating_network_id = FirstSet(
        {of_class.floating_network_id, IdOr("floating-network-id", global.floating_network_id)});

    const absl::StatusOr<SubnetPattern> pattern =
        SubnetPattern::Parse(Text("floating-subnet"), Text("floating-subnet-tags"));
    if (!pattern.ok()) reader_.Reject("floating-subnet", pattern.status().message());
    const Placement annotated = {.floating_subnet_id = Id("floating-subnet-id"),
                                 .floating_subnets = pattern.value_or(SubnetPattern())};
    for (const Placement& source : {of_class, annotated, global}) {
      placement.floating_subnet_id = source.floating_subnet_id;
      placement.floating_subnets = source.floating_subnets;
      if (!source.floating_subnet_id.empty() || !source.floating_subnets.empty()) break;
    }
    spec_.port_id = Id("port-id");
    spec_.flavor_id = IdOr("flavor-id", config_.flavor_id);
    spec_.availability_zone = TextOr("availability-zone", config_.availability_zone);
  }

  void ReadListeners() {
    spec_.connection_limit = Number("connection-limit", -1);
    for (const auto& [name, fallback] : {std::pair{"timeout-client-data", 50000},
                                         {"timeout-member-data", 50000},
                                         {"timeout-member-connect", 5000},
                                         {"timeout-tcp-inspect", 0}}) {
      spec_.timeouts[absl::StrReplaceAll(name, {{"-", "_"}})] = Number(name, fallback);
      if (config_.ovn()) reader_.Ignore(name, "the provider ovn has no timeouts");
    }
    spec_.forwarded_for = Flag("x-forwarded-for").value_or(false);
    spec_.tls_reference = TextOr("default-tls-container-ref", config_.tls_reference);
    if (config_.check_tls_reference && !spec_.tls_reference.empty() &&
        BarbicanPath(spec_.tls_reference).empty()) {
      reader_.Fail(absl::StrCat("default-tls-container-ref: ", QuotedExcerpt(spec_.tls_reference),
                                " must end in containers/ID or secrets/ID"));
    }
  }

  void ReadSourceRanges() {
    const absl::StatusOr<std::vector<Cidr>> ranges = sdk::SourceRanges(service_);
    if (!ranges.ok()) return reader_.Fail(ranges.status().message());
    spec_.restricted = true;
    for (const Cidr& range : *ranges) {
      if (range.is_v4() != spec_.ipv4) continue;
      spec_.source_ranges.insert(range.ToString());
      if (range.prefix_length() == 0) spec_.restricted = false;
    }
    // To Octavia, an empty list means everyone.
    if (spec_.source_ranges.empty()) {
      reader_.Fail(absl::StrCat("none of the source ranges is ", spec_.ipv4 ? "IPv4" : "IPv6",
                                ", the load balancer's family"));
    }
  }

  // The pools' protocol, or empty if it is off.
  std::string ProxyProtocol() {
    const std::string text = reader_.Text("proxy-protocol");
    if (text == "true" || text == "v1") return "PROXY";
    if (text == "v2") return "PROXYV2";
    if (text != "false" && !Trimmed(text).empty()) {
      reader_.Reject("proxy-protocol", "must be exactly true, v1, v2 or false");
    }
    return "";
  }

  void ReadPorts() {
    const std::string proxy = ProxyProtocol();
    spec_.proxy_protocol = !proxy.empty();
    if (spec_.proxy_protocol && spec_.forwarded_for) {
      reader_.Reject("proxy-protocol", "cannot be used together with x-forwarded-for");
    }
    const bool tls = !spec_.tls_reference.empty();
    const bool http = tls || spec_.forwarded_for;
    if (config_.ovn() && (http || spec_.proxy_protocol)) {
      reader_.Fail(
          "the provider ovn has no x-forwarded-for, proxy-protocol or default-tls-container-ref");
    }
    if (service_.ports().empty()) reader_.Fail("the Service has no ports");
    std::set<int> numbers;
    for (const pb::ServicePort& port : service_.ports()) {
      const std::string protocol = FirstSet({port.protocol(), "TCP"});
      const std::string plain = http ? "HTTP" : protocol;
      spec_.ports.push_back({protocol, port.port(), port.node_port(),
                             tls ? "TERMINATED_HTTPS" : plain, FirstSet({proxy, plain})});
      if (http && !numbers.insert(port.port()).second) {
        reader_.Fail(absl::StrCat("with TLS or x-forwarded-for, port ", port.port(),
                                  " cannot have two protocols"));
      }
      if (spec_.proxy_protocol && !http && protocol != "TCP") {
        reader_.Reject("proxy-protocol", "needs every port to be TCP");
      }
    }
  }

  void ReadBackends() {
    spec_.method = reader_.Choice("lb-method").value_or(config_.method);
    spec_.affinity = service_.session_affinity() == "ClientIP";
    spec_.enable_monitor = Flag(kEnableMonitor);
    spec_.monitor = {Number("health-monitor-delay", config_.monitor.delay),
                     Number("health-monitor-timeout", config_.monitor.timeout),
                     Number("health-monitor-max-retries", config_.monitor.max_retries),
                     Number("health-monitor-max-retries-down", config_.monitor.max_retries_down)};
    if (service_.external_traffic_policy() == "Local") {
      spec_.health_port = service_.health_check_node_port();
    }
    const std::string selector = TextOr("node-selector", config_.node_selector);
    for (const absl::string_view term : absl::StrSplit(selector, ',', absl::SkipWhitespace())) {
      const std::pair<std::string, std::string> pair =
          absl::StrSplit(term, absl::MaxSplits('=', 1));
      spec_.node_selector[Trimmed(pair.first)] = Trimmed(pair.second);
      // Such a term matches no Node, and would empty the pools.
      if (Trimmed(pair.first).empty() || term.find('!') != absl::string_view::npos ||
          pair.second.find('=') != std::string::npos) {
        reader_.Fail(
            absl::StrCat("node-selector: ", QuotedExcerpt(term), " must be KEY or KEY=VALUE"));
      }
    }
  }

  const BalancerConfig& config_;
  const pb::Service& service_;
  cloud::AnnotationReader& reader_;
  Spec spec_;
};

}  // namespace

Spec ParseService(const BalancerConfig& config, const std::string& cluster,
                  const pb::Service& service, cloud::AnnotationReader& reader) {
  return SpecParser(config, service, reader).Parse(cluster);
}

std::string BarbicanPath(const std::string& reference) {
  const std::vector<std::string> parts = absl::StrSplit(reference, '/');
  if (parts.size() < 2 || parts.back().empty()) return "";
  const std::string& kind = parts[parts.size() - 2];
  if (kind != "containers" && kind != "secrets") return "";
  return absl::StrCat(kind, "/", http::EscapeSegment(parts.back()));
}

}  // namespace hawser::openstack::lb
