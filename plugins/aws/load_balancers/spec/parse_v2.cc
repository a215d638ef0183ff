#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/ip.h"
#include "hawser/base/text.h"
#include "plugins/aws/load_balancers/spec/parse_kinds.h"

namespace hawser::aws::lb::v2 {
namespace {

class SpecParser {
 public:
  SpecParser(const ParseInput& input, CommonSpec common, Origin origin)
      : input_(input), reader_(input.reader), origin_(origin), spec_{std::move(common)} {}

  Spec Run() && {
    spec_.native = origin_ != Origin::kTypeNlb;
    ParseTargetType();
    ParseGroups();
    ParseBackendProtocol();
    ParseProbe();
    ParseTimings();
    ParsePorts();
    ParseAttributes();
    if (alb()) {
      for (const char* key : {keys::kEipAllocations, keys::kPrivateAddresses, keys::kProxyProtocol,
                              keys::kTargetGroupAttributes}) {
        if (!reader_.Text(key).empty()) reader_.Reject(key, "is not for an ALB");
      }
    } else {
      ParseAddresses();
      ParseGroupAttributes();
    }
    return std::move(spec_);
  }

 private:
  [[nodiscard]] bool alb() const { return spec_.kind == Kind::kApplication; }

  void ParseTargetType() {
    if (!spec_.native) {
      if (reader_.Text(keys::kTargetType) == "instance") return;
      return reader_.Ignore(keys::kTargetType, "IP targets need the class hawser/aws-nlb");
    }
    spec_.ip_targets = reader_.Choice(keys::kTargetType) == "ip" ||
                       (origin_ == Origin::kTypeExternal && reader_.Text(keys::kType) == "nlb-ip");
    if (!spec_.ip_targets) return;
    reader_.Ignore(keys::kTargetNodeLabels, "the targets are Pods");
    const auto& families = input_.service.ip_families();
    if (!families.empty() && !absl::c_linear_search(families, "IPv4")) {
      reader_.Fail("IP targets need a Service with the IP family IPv4");
    }
  }

  void ParseGroups() {
    spec_.wants_groups =
        spec_.native || input_.settings.managed_nlb_groups || !spec_.extra_security_groups.empty();
    if (!spec_.wants_groups) {
      reader_.Ignore(keys::kSecurityGroups,
                     "an NLB takes it with NLBSecurityGroupMode = Managed in the cloud config, or "
                     "under the class hawser/aws-nlb");
      spec_.security_groups.clear();
    }
    if (!AreIds(spec_.security_groups, "sg-")) {
      RejectAtCreation(keys::kSecurityGroups, kMustListGroups);
    }
    if (!AreIds(spec_.extra_security_groups, "sg-")) {
      reader_.Reject(keys::kExtraSecurityGroups, kMustListGroups);
    }
    if (spec_.native && !spec_.security_groups.empty() &&
        !spec_.source_ranges.contains("0.0.0.0/0")) {
      input_.notices.push_back({kSourceRangesSkipped, kRangesNeedManagedGroup});
    }
  }

  void ParseBackendProtocol() {
    const std::string text = reader_.Text(keys::kBackendProtocol);
    if (alb()) {
      secure_backends_ =
          !text.empty() && reader_.Choice(keys::kBackendProtocol, {"http", "https"}) == "https";
      return;
    }
    secure_backends_ = text == "ssl";
    if (!secure_backends_ && text != "tcp") {
      reader_.Ignore(keys::kBackendProtocol, "an NLB speaks tcp or ssl to its targets");
    }
  }

  // The protocol, port and path.
  void ParseProbe() {
    const Settings& settings = input_.settings;
    local_ = !spec_.ip_targets && HasHealthCheckNodePort(input_.service);
    const bool on_any_node = !spec_.ip_targets && !local_;
    if (on_any_node && !alb() && settings.shared_probe) {
      for (const char* key : {keys::kHealthProtocol, keys::kHealthPort, keys::kHealthPath}) {
        reader_.Ignore(key,
                       "ClusterServiceLoadBalancerHealthProbeMode is Shared in the cloud config");
      }
      return Probe("HTTP", settings.shared_probe_port, settings.shared_probe_path);
    }
    // A Service that says how to probe means its own Pods, not kube-proxy.
    const bool annotated = reader_.Has(keys::kHealthProtocol) || reader_.Has(keys::kHealthPort) ||
                           reader_.Has(keys::kHealthPath);
    if (local_) {
      Probe("HTTP", input_.service.health_check_node_port(), "/healthz");
    } else if (on_any_node && alb() && !annotated) {
      Probe("HTTP", settings.shared_probe_port, settings.shared_probe_path);
    } else {
      Probe(alb() ? BackendProtocol(false) : "TCP", 0, "/");
    }
    const auto protocol = alb() ? reader_.Choice(keys::kHealthProtocol, {"HTTP", "HTTPS"})
                                : reader_.Choice(keys::kHealthProtocol, {"TCP", "HTTP", "HTTPS"});
    key_.health_protocol = protocol.value_or(key_.health_protocol);
    spec_.health.port = ParseHealthPort(reader_, spec_.health.port);
    spec_.health.path = ParseHealthPath(reader_, key_.health_protocol, spec_.health.path);
  }

  void Probe(std::string protocol, int port, std::string path) {
    key_.health_protocol = std::move(protocol);
    spec_.health.port = port;
    spec_.health.path = std::move(path);
  }

  void ParseTimings() {
    HealthCheck& health = spec_.health;
    const int threshold = local_ ? 2 : 3;
    key_.health_interval = reader_.Integer(keys::kHealthInterval).value_or(local_ ? 10 : 30);
    health.healthy_threshold = reader_.Integer(keys::kHealthyThreshold).value_or(threshold);
    health.unhealthy_threshold = reader_.Integer(keys::kUnhealthyThreshold).value_or(threshold);

    const int longest = alb() ? key_.health_interval - 1 : key_.health_interval;
    if (reader_.Has(keys::kHealthTimeout) &&
        (!absl::SimpleAtoi(reader_.Text(keys::kHealthTimeout), &health.timeout) ||
         health.timeout < 2 || health.timeout > 120 || health.timeout > longest)) {
      health.timeout = 0;
      RejectAtCreation(keys::kHealthTimeout,
                       absl::StrCat("must be an integer from 2 to 120, and at most ", longest,
                                    " with an interval of ", key_.health_interval));
    }
    // AWS refuses its own default where that does not fit the interval.
    const int default_timeout = alb() ? 5 : (key_.health_protocol == "HTTP" ? 6 : 10);
    spec_.creation_timeout = health.timeout;
    if (health.timeout == 0 && default_timeout > longest) {
      spec_.creation_timeout = key_.health_interval - 1;
    }
  }

  void RejectAtCreation(const char* key, const std::string& why) {
    if (spec_.native) return reader_.Reject(key, why);
    spec_.creation_error.Update(absl::InvalidArgumentError(absl::StrCat(
        "annotation ", NameOf(key), ": ", QuotedExcerpt(reader_.Text(key)), " ", why)));
  }

  [[nodiscard]] std::string BackendProtocol(bool secure_listener) const {
    if (alb()) return secure_backends_ ? "HTTPS" : "HTTP";
    return secure_backends_ && secure_listener ? "TLS" : "TCP";
  }

  // A named target port differs between Pods, and each target carries its own anyway.
  [[nodiscard]] int BackendPort(const pb::ServicePort& port) const {
    if (!spec_.ip_targets) return port.node_port();
    int number = 0;
    return absl::SimpleAtoi(port.target_port(), &number) && number > 0 ? number : port.port();
  }

  void ParsePorts() {
    const Tls tls(input_);
    key_.target_type = spec_.ip_targets ? "ip" : "instance";
    bool refused = false;
    for (const pb::ServicePort& port : input_.service.ports()) {
      if (port.protocol() != "TCP" && (alb() || port.protocol() != "UDP")) {
        reader_.Fail(absl::StrCat("port ", port.port(), ": ", alb() ? "an ALB" : "an NLB",
                                  " does not carry ", port.protocol()));
        refused = true;
      } else if (BackendPort(port) != 0) {
        AddPort(MakePort(port, tls));
      }
    }
    if (spec_.ports.empty() && !refused) {
      reader_.Fail(spec_.ip_targets ? "the Service has no port"
                                    : "the Service has no port with a node port");
    }
  }

  [[nodiscard]] Port MakePort(const pb::ServicePort& from, const Tls& tls) const {
    Port port{.listener = {.port = from.port(), .certificate = tls.CertificateFor(from)},
              .key = key_,
              .port_names = {from.name()}};
    const bool secure = !port.listener.certificate.empty();
    port.key.port = BackendPort(from);
    port.key.protocol = from.protocol() == "UDP" ? "UDP" : BackendProtocol(secure);
    if (secure) {
      port.listener.protocol = alb() ? "HTTPS" : "TLS";
      port.listener.ssl_policy = tls.policy();
    } else {
      port.listener.protocol = alb() ? "HTTP" : from.protocol();
    }
    return port;
  }

  // TCP and UDP on one port share a listener.
  void AddPort(Port port) {
    const int number = port.listener.port;
    const auto twin =
        absl::c_find_if(spec_.ports, [&](const Port& it) { return it.listener.port == number; });
    if (twin == spec_.ports.end()) return spec_.ports.push_back(std::move(port));
    if (twin->key.port != port.key.port) {
      reader_.Fail(absl::StrCat("port ", number, ": TCP and UDP on one port need the same ",
                                spec_.ip_targets ? "targetPort" : "nodePort"));
    }
    if (twin->listener.protocol == "TLS" || port.listener.protocol == "TLS") {
      reader_.Fail(absl::StrCat("port ", number,
                                ": TLS cannot share a port with UDP; leave it out of ",
                                NameOf(keys::kSslPorts)));
    }
    twin->listener.protocol = twin->key.protocol = "TCP_UDP";
    twin->port_names.merge(port.port_names);
  }

  void ParseAttributes() {
    const AccessLog log = ParseAccessLog(reader_);
    spec_.attributes[kAccessLogEnabled] = log.enabled ? "true" : "false";
    // AWS refuses an empty bucket, so these two are left as they are while logs are off.
    if (log.enabled) {
      spec_.attributes[kAccessLogBucket] = log.bucket;
      spec_.attributes[kAccessLogPrefix] = log.prefix;
    }
    const bool cross_zone = reader_.Bool(keys::kCrossZone).value_or(false);
    if (!alb()) {
      spec_.attributes[kCrossZoneEnabled] = cross_zone ? "true" : "false";
      return;
    }
    if (!cross_zone) reader_.Ignore(keys::kCrossZone, "an ALB always balances across zones");
    spec_.attributes[kIdleTimeout] =
        absl::StrCat(IntegerUnlessEmpty(reader_, keys::kIdleTimeout).value_or(60));
  }

  void ParseAddresses() {
    spec_.allocation_ids = reader_.List(keys::kEipAllocations);
    if (!AreIds(spec_.allocation_ids, "eipalloc-")) {
      RejectAtCreation(keys::kEipAllocations,
                       "must list allocation ids, such as eipalloc-0123abcd");
    }
    spec_.private_addresses = reader_.List(keys::kPrivateAddresses);
    for (const std::string& text : spec_.private_addresses) {
      if (const auto address = IpAddress::Parse(text); !address.ok() || !address->is_v4()) {
        return RejectAtCreation(keys::kPrivateAddresses, "must list IPv4 addresses");
      }
    }
  }

  void ParseGroupAttributes() {
    StringMap& attributes = spec_.target_group_attributes;
    attributes = ReadPairs(reader_, keys::kTargetGroupAttributes);
    for (const auto& [name, value] : attributes) {
      if (name != kPreserveClientIp && name != kProxyProtocol) {
        reader_.Reject(keys::kTargetGroupAttributes,
                       absl::StrCat("may set only ", kPreserveClientIp, " and ", kProxyProtocol));
      } else if (value != "true" && value != "false") {
        reader_.Reject(keys::kTargetGroupAttributes,
                       absl::StrCat("must set ", name, " to true or false"));
      } else if (name == kPreserveClientIp && value == "false" && HasUdp()) {
        reader_.Reject(keys::kTargetGroupAttributes,
                       absl::StrCat("cannot turn ", name, " off for a UDP port"));
      }
    }
    // The AWS Load Balancer Controller honours this annotation. cloud-provider-aws does not, and
    // the backends of its NLBs would choke on the header.
    const std::string proxy = reader_.Text(keys::kProxyProtocol);
    if (origin_ != Origin::kTypeExternal) {
      reader_.Ignore(keys::kProxyProtocol,
                     absl::StrCat("on an NLB, put ", kProxyProtocol, "=true in ",
                                  NameOf(keys::kTargetGroupAttributes)));
    } else if (proxy == "*") {
      attributes[kProxyProtocol] = "true";
    } else if (!proxy.empty()) {
      reader_.Reject(keys::kProxyProtocol, "must be *");
    }
  }

  [[nodiscard]] bool HasUdp() const {
    return absl::c_any_of(input_.service.ports(),
                          [](const pb::ServicePort& port) { return port.protocol() == "UDP"; });
  }

  const ParseInput& input_;
  Reader& reader_;
  const Origin origin_;
  Spec spec_;
  // What all the ports' keys have in common.
  TargetGroupKey key_;
  bool secure_backends_ = false;
  // The probe goes to the Service's healthCheckNodePort.
  bool local_ = false;
};

}  // namespace

Spec ParseSpec(const ParseInput& input, CommonSpec common, Origin origin) {
  return SpecParser(input, std::move(common), origin).Run();
}

}  // namespace hawser::aws::lb::v2
