#include "plugins/alibaba/load_balancers/spec.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "hawser/base/status.h"
#include "hawser/server/service.h"

namespace hawser::alibaba::lb {
namespace {

// Zero if it is none.
int PortNumber(absl::string_view text) {
  int port = 0;
  return absl::SimpleAtoi(text, &port) && port > 0 && port < 65'536 ? port : 0;
}

// A listener's protocols, each with the targets of its settings.
std::map<std::string, int> ProtocolsOf(Kind kind) {
  if (kind == Kind::kClassic) {
    return {{"tcp", kClbTcp}, {"udp", kClbUdp}, {"http", kClbHttp}, {"https", kClbHttps}};
  }
  if (kind == Kind::kApplication)
    return {{"HTTP", kAlbListener}, {"HTTPS", kAlbListener | kAlbTls}};
  return {{"TCP", kNlbListener}, {"UDP", kNlbListener}, {"TCPSSL", kNlbListener | kNlbTls}};
}

class Parser {
 public:
  Parser(Kind kind, const Config& config, const pb::Service& service, sdk::CallContext& context)
      : config_(config),
        service_(service),
        context_(context),
        annotations_(service),
        spec_{Identify(kind, config, service)} {}

  absl::StatusOr<Spec> Run() {
    ReadBalancer();
    ReadTags();
    ReadSourceRanges();
    ReadBackendRules();
    ReadPorts();
    HAWSER_RETURN_IF_ERROR(annotations_.Finish(context_));
    return std::move(spec_);
  }

 private:
  void Reject(const char* name, absl::string_view cause) {
    annotations_.reader().Reject(name, cause);
  }
  void Fail(absl::string_view message) { annotations_.reader().Fail(message); }

  void WarnOfField(absl::string_view field, absl::string_view advice) {
    context_.AddWarning("FieldIgnored", absl::StrCat(field, " has no effect: ", advice));
  }

  static std::string Use(const char* name) { return "use " + AnnotationsTable().Key(name); }

  void ReadBalancer() {
    annotations_.Text("preserve-lb-on-delete");
    if (config_.type_annotation) annotations_.Text("type");
    if (!annotations_.Text("id").empty() && spec_.kind == Kind::kApplication) {
      Reject("id", "cannot be used: an existing ALB cannot be reused");
    }
    if (spec_.reused()) {
      const std::string force = annotations_.Text("force-override-listeners");
      if (force != "true" && force != "false") {
        annotations_.reader().Ignore("force-override-listeners", "only exactly \"true\" counts");
      }
    }
    if (!service_.load_balancer_ip().empty()) {
      WarnOfField("spec.loadBalancerIP", Use(spec_.classic() ? "ip" : "zone-maps"));
    }
    if (service_.session_affinity() == "ClientIP") {
      WarnOfField("spec.sessionAffinity",
                  Use(spec_.classic() ? "persistence-timeout" : "scheduler"));
    }
    if (spec_.classic()) return ReadClassic();
    spec_.settings = annotations_.Settings(spec_.kind == Kind::kNetwork ? kNlb : kAlb);
    ReadZones();
    if (spec_.kind != Kind::kNetwork) return;
    if (const auto ids = annotations_.List("security-group-ids")) {
      spec_.security_groups.emplace(ids->begin(), ids->end());
    }
    if (annotations_.reader().Has("bandwidth-package-id")) {
      spec_.bandwidth_package = annotations_.Text("bandwidth-package-id");
    }
  }

  void ReadClassic() {
    spec_.settings = annotations_.Settings(kClb);
    spec_.show_eips = annotations_.Choice("external-ip-type").has_value();
    spec_.hostname = absl::AsciiStrToLower(annotations_.Text("hostname"));
    if (!spec_.hostname.empty() &&
        (IpAddress::Parse(spec_.hostname).ok() ||
         !absl::c_all_of(std::vector<std::string>(absl::StrSplit(spec_.hostname, '.')),
                         IsIdentifier))) {
      Reject("hostname", "must be a DNS name");
    }
    if (spec_.settings.contains("Address") && !IpAddress::Parse(spec_.settings["Address"]).ok()) {
      Reject("ip", "must be an IP address");
    }
    if (config_.disable_public_clb && !spec_.settings.Is("AddressType", "intranet")) {
      Fail(absl::StrCat("the config has disablePublicSLB, so ",
                        AnnotationsTable().Key("address-type"), " must be intranet"));
    }
  }

  void ReadZones() {
    StringSet zones;
    for (const auto& parts : annotations_.Tuples("zone-maps", 2, 4, "ZONE:VSWITCH[:IP[:EIP]]")) {
      Fields& zone =
          spec_.zones.emplace_back(Fields{{"ZoneId", parts[0]}, {"VSwitchId", parts[1]}});
      const char* address = spec_.kind == Kind::kNetwork ? "PrivateIPv4Address" : "IntranetAddress";
      if (!parts[2].empty()) zone[address] = parts[2];
      if (!parts[3].empty()) zone["AllocationId"] = parts[3];
      if (!parts[2].empty() && !IpAddress::Parse(parts[2]).ok()) {
        Reject("zone-maps", "has an address that is no IP address");
      }
      if (!zones.insert(parts[0]).second) Reject("zone-maps", "names a zone twice");
    }
    if (spec_.kind == Kind::kApplication && zones.size() == 1) {
      Reject("zone-maps", "must name two zones or more");
    }
  }

  void ReadTags() {
    annotations_.Text("additional-resource-tags");
    for (const auto& [written, value] : annotations_.reader().Pairs("additional-resource-tags")) {
      const std::string key(absl::StripAsciiWhitespace(written));
      if (spec_.OwnershipTags().contains(key) || key == kReusedTag) {
        Reject("additional-resource-tags", "must not set " + key);
      }
      spec_.extra_tags[key] = value.substr(0, value.find('='));
    }
  }

  void ReadSourceRanges() {
    constexpr absl::string_view kField = "spec.loadBalancerSourceRanges";
    const bool in_spec = !service_.load_balancer_source_ranges().empty();
    const std::string annotation(sdk::kSourceRangesAnnotation);
    if (!in_spec && ValueOf(service_.annotations(), annotation).empty()) return;
    const absl::StatusOr<std::vector<Cidr>> ranges = sdk::SourceRanges(service_);
    if (spec_.kind == Kind::kApplication) {
      Fail(absl::StrCat(in_spec ? kField : annotation, " cannot be enforced on an ALB"));
    } else if (spec_.classic()) {
      WarnOfField(in_spec ? kField : annotation, Use("acl-id") + ", with acl-status and acl-type");
    } else if (spec_.reused()) {
      WarnOfField(in_spec ? kField : annotation, Use("security-group-ids") + " on a reused NLB");
    } else if (!in_spec) {
      WarnOfField(annotation, absl::StrCat("use ", kField));
    } else if (ranges.ok()) {
      spec_.source_ranges.insert(ranges->begin(), ranges->end());
    } else {
      Fail(ranges.status().message());
    }
  }

  void ReadBackendRules() {
    BackendRules& rules = spec_.backends;
    const std::optional<std::string> type = annotations_.Choice(kBackendTypeAnnotation);
    if (type.has_value() ? type == "eni" : config_.pod_backends) {
      rules.mode = BackendRules::Mode::kPods;
    } else if (service_.external_traffic_policy() == "Local") {
      rules.mode = BackendRules::Mode::kLocal;
    }
    for (const std::string& entry : annotations_.List("backend-label").value_or(Words())) {
      const Words pair = absl::StrSplit(entry, '=');
      if (pair.size() != 2) Reject("backend-label", "must be a list of KEY=VALUE");
      rules.labels[std::string(absl::StripAsciiWhitespace(pair.front()))] =
          std::string(absl::StripAsciiWhitespace(pair.back()));
    }
    rules.drop_cordoned = annotations_.IsOn("remove-unscheduled-backend");
    rules.keep_weights = annotations_.IsOn("ignore-weight-update");
    rules.default_weight = annotations_.Integer("default-weight").value_or(100);
    if (!spec_.shared_groups.empty()) rules.total_weight = annotations_.Integer("weight");
    if (config_.dual_stack && (spec_.settings.Is("AddressIPVersion", "ipv6") ||
                               spec_.settings.Is("AddressIpVersion", "DualStack"))) {
      const std::string family = annotations_.Choice("backend-ip-version").value_or("ipv4");
      if (spec_.classic() && family == "dualstack") Reject("backend-ip-version", "needs an NLB");
      rules.ipv4 = family != "ipv6";
      rules.ipv6 = family != "ipv4";
    }
  }

  // For the annotations that are lists of "VALUE:PORT".
  std::map<int, std::string> ByPort(const char* name, absl::string_view form) {
    std::map<int, std::string> values;
    for (const Words& parts : annotations_.Tuples(name, 2, 2, form)) {
      if (PortNumber(parts[1]) == 0) Reject(name, absl::StrCat("must be a list of ", form));
      values.emplace(PortNumber(parts[1]), parts[0]);
    }
    return values;
  }

  void ReadPorts() {
    protocols_ = ByPort("protocol-port", "PROTOCOL:PORT");
    if (spec_.reused()) shared_ = ByPort("vgroup-port", "GROUP:PORT");
    if (spec_.kind == Kind::kNetwork) ranges_ = ByPort("listener-port-range", "FIRST-LAST:PORT");
    if (service_.ports().empty()) Fail("the Service has no ports");
    for (const pb::ServicePort& port : service_.ports()) ReadPort(port);
    for (const ListenerSpec& listener : spec_.listeners) {
      const auto is_target = [&](const ListenerSpec& other) {
        return other.protocol == "https" && other.port == absl::StrCat(listener.redirect_to);
      };
      if (listener.redirect_to != 0 && !spec_.reused() &&
          absl::c_none_of(spec_.listeners, is_target)) {
        Reject("forward-port", absl::StrCat("needs port ", listener.redirect_to, " to be https"));
      }
    }
  }

  void ReadPort(const pb::ServicePort& port) {
    const bool alb = spec_.kind == Kind::kApplication;
    if (port.protocol() != "TCP" && (alb || port.protocol() != "UDP")) {
      return Fail(absl::StrCat("port ", port.port(), ": ", spec_.dialect().name, " cannot carry ",
                               port.protocol()));
    }
    if (port.node_port() == 0 && spec_.backends.mode != BackendRules::Mode::kPods) {
      return Fail(absl::StrCat("port ", port.port(), " has no node port; allocate one, or set ",
                               kBackendTypeAnnotation, " to eni"));
    }
    const std::string word = protocols_.contains(port.port()) ? protocols_.at(port.port())
                             : alb                            ? "HTTP"
                                                              : port.protocol();
    ListenerSpec listener = {
        .port = absl::StrCat(port.port()),
        .protocol = spec_.classic() ? absl::AsciiStrToLower(word) : absl::AsciiStrToUpper(word)};
    const std::map<std::string, int> known = ProtocolsOf(spec_.kind);
    if (!known.contains(listener.protocol)) {
      return Reject("protocol-port",
                    absl::StrCat("names a protocol that ", spec_.dialect().name, " lacks"));
    }
    listener.targets = known.at(listener.protocol);
    const bool any_port = ranges_.contains(port.port());
    Claim(listener, any_port ? ranges_.at(port.port()) : "");
    if (spec_.manages_listeners) ReadListener(listener);
    listener.group = AddGroup(port, listener, any_port);
    spec_.listeners.push_back(std::move(listener));
  }

  // Gives the listener its `range`, if that is set, and checks that no other has its ports.
  void Claim(ListenerSpec& listener, const std::string& range) {
    Ports ports = {absl::EqualsIgnoreCase(listener.protocol, "udp"), PortNumber(listener.port),
                   PortNumber(listener.port)};
    if (!range.empty()) {
      const std::pair<std::string, std::string> ends =
          absl::StrSplit(range, absl::MaxSplits('-', 1));
      ports.first = PortNumber(ends.first);
      ports.last = PortNumber(ends.second);
      listener.port = absl::StrCat(ports.first, "_", ports.last);
      if (ports.first == 0 || ports.first >= ports.last) {
        Reject("listener-port-range", "must be a list of FIRST-LAST:PORT, with FIRST below LAST");
      } else if (spec_.backends.mode != BackendRules::Mode::kPods) {
        Reject("listener-port-range", absl::StrCat("needs ", kBackendTypeAnnotation, " to be eni"));
      }
    }
    for (const Ports& other : claimed_) {
      if (other.udp != ports.udp || other.last < ports.first || ports.last < other.first) continue;
      Reject(ranges_.empty() ? "protocol-port" : "listener-port-range",
             absl::StrCat("gives port ", std::max(ports.first, other.first), " two listeners"));
    }
    claimed_.push_back(ports);
  }

  void ReadListener(ListenerSpec& listener) {
    listener.settings = annotations_.Settings(listener.targets);
    if ((listener.targets & (kClbHttps | kNlbTls | kAlbTls)) != 0) {
      const size_t count = annotations_.List("cert-id").value_or(Words()).size();
      if (count == 0 || (count > 1 && spec_.kind != Kind::kNetwork)) {
        Reject("cert-id", absl::StrCat("must name a certificate for port ", listener.port));
      }
    }
    if (listener.targets == kClbHttp) {
      for (const Words& parts : annotations_.Tuples("forward-port", 2, 2, "PORT:PORT")) {
        if (PortNumber(parts[0]) == 0 || PortNumber(parts[1]) == 0) {
          Reject("forward-port", "must be a list of PORT:PORT");
        }
        if (parts[0] == listener.port) listener.redirect_to = PortNumber(parts[1]);
      }
    }
    if (listener.targets == kClbHttps && !annotations_.Text("domain-extensions").empty()) {
      listener.domains.emplace();
      for (const Words& parts :
           annotations_.Tuples("domain-extensions", 2, 2, "DOMAIN:CERTIFICATE")) {
        (*listener.domains)[parts[0]] = parts[1];
      }
    }
    if ((listener.targets & kNlbTls) != 0 && !annotations_.Text("additional-cert-ids").empty()) {
      const Words ids = annotations_.reader().List("additional-cert-ids");
      listener.extra_certificates.emplace(ids.begin(), ids.end());
    }
  }

  // Returns the group's key.
  std::string AddGroup(const pb::ServicePort& port, const ListenerSpec& listener, bool any_port) {
    const bool pods = spec_.backends.mode == BackendRules::Mode::kPods;
    const std::string protocol = spec_.kind == Kind::kApplication ? "HTTP" : listener.protocol;
    const std::string number = any_port ? listener.port
                               : pods   ? port.target_port()
                                        : absl::StrCat(port.node_port());
    GroupSpec group = {.name = spec_.Name(number, protocol),
                       .shared_id = shared_.contains(port.port()) ? shared_.at(port.port()) : "",
                       .port = port,
                       .any_port = any_port};
    if (!spec_.classic()) group.fixed["Protocol"] = protocol;
    if (spec_.kind == Kind::kApplication) group.settings = annotations_.Settings(kAlbGroup);
    if (spec_.kind == Kind::kNetwork) ReadNetworkGroup(group);
    const auto same = [&](const GroupSpec& other) {
      return other.name == group.name && other.shared_id == group.shared_id;
    };
    if (absl::c_none_of(spec_.groups, same)) spec_.groups.push_back(group);
    return group.key();
  }

  void ReadNetworkGroup(GroupSpec& group) {
    if (const auto type = annotations_.Choice("server-group-type")) {
      group.fixed["ServerGroupType"] = *type;
    }
    if (group.any_port) {
      group.fixed["AnyPortEnabled"] = "true";
      group.settings["HealthCheckConfig.HealthCheckEnabled"] = "true";
      group.settings["HealthCheckConfig.HealthCheckConnectPort"] = group.port.target_port();
    }
    if (spec_.backends.ipv6) {
      group.fixed["AddressIPVersion"] = "DualStack";
      group.settings["IpVersionAffinityMode"] = spec_.backends.ipv4 ? "Affinity" : "NonAffinity";
    }
    group.settings = group.settings.With(annotations_.Settings(
        annotations_.IsOn("health-check-flag") ? kNlbGroup | kNlbCheck : kNlbGroup));
    if (group.any_port && group.settings.Is("HealthCheckConfig.HealthCheckEnabled", "true") &&
        group.settings.Number("HealthCheckConfig.HealthCheckConnectPort") == 0) {
      Reject("listener-port-range", "needs a numeric targetPort, or health-check-connect-port");
    }
  }

  using Words = std::vector<std::string>;
  struct Ports {
    bool udp;
    int first;
    int last;
  };

  const Config& config_;
  const pb::Service& service_;
  sdk::CallContext& context_;
  Annotations annotations_;
  Spec spec_;
  std::map<int, std::string> protocols_;
  std::map<int, std::string> shared_;
  std::map<int, std::string> ranges_;
  std::vector<Ports> claimed_;
};

}  // namespace

StringMap Identity::OwnershipTags() const {
  return {{kOwnerTag, key}, {kClusterTag, owner.cluster}};
}

std::string Identity::Name(absl::string_view port, absl::string_view protocol) const {
  std::vector<absl::string_view> parts = {"k8s", port, owner.service, owner.name_space,
                                          owner.cluster};
  if (!classic()) parts.insert(parts.begin() + 2, protocol);
  return absl::StrJoin(parts, std::string(1, dialect().separator));
}

std::optional<Owner> Identity::OwnerOf(absl::string_view text) const {
  // The cluster's id is last, and may itself hold the separator.
  const int last = classic() ? 4 : 5;
  const std::vector<std::string> parts =
      absl::StrSplit(text, absl::MaxSplits(dialect().separator, last));
  if (std::ssize(parts) <= last || parts[0] != "k8s") return std::nullopt;
  return Owner{parts[last - 2], parts[last - 1], parts[last]};
}

std::optional<Kind> KindOf(const Config& config, const pb::Service& service) {
  if (service.load_balancer_class() == kNlbClass) return Kind::kNetwork;
  if (service.load_balancer_class() == kAlbClass) return Kind::kApplication;
  Annotations annotations(service);
  const std::string type = config.type_annotation ? annotations.Text("type") : "";
  if (type == "nlb") return Kind::kNetwork;
  if (!type.empty() || !annotations.Text("tunnel-type").empty() ||
      !ValueOf(service.annotations(), "service.beta.kubernetes.io/class").empty()) {
    return std::nullopt;
  }
  return Kind::kClassic;
}

Identity Identify(Kind kind, const Config& config, const pb::Service& service) {
  Annotations annotations(service);
  Identity identity = {.kind = kind,
                       .owner = {service.name(), service.namespace_(), config.cluster_id()},
                       .key = sdk::DefaultLoadBalancerName(service),
                       .reused_id = kind == Kind::kApplication ? "" : annotations.Text("id"),
                       .preserve = !annotations.Text("preserve-lb-on-delete").empty()};
  if (!identity.reused()) return identity;
  identity.manages_listeners = annotations.Text("force-override-listeners") == "true";
  for (const auto& parts : annotations.Tuples("vgroup-port", 2, 2, "")) {
    identity.shared_groups.insert(parts[0]);
  }
  return identity;
}

absl::StatusOr<Spec> Parse(Kind kind, const Config& config, const pb::Service& service,
                           sdk::CallContext& context) {
  return Parser(kind, config, service, context).Run();
}

}  // namespace hawser::alibaba::lb
