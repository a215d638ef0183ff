#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "plugins/aws/load_balancers/spec/parse_kinds.h"

namespace hawser::aws::lb::classic {
namespace {

Listener ParseListener(Reader& reader, const pb::ServicePort& port, const Tls& tls) {
  const std::string backend = reader.Text(keys::kBackendProtocol);
  const bool http = backend == "http";
  Listener listener{.port = port.port(),
                    .protocol = http ? "HTTP" : "TCP",
                    .instance_port = port.node_port(),
                    .instance_protocol = http ? "HTTP" : "TCP",
                    .certificate = tls.CertificateFor(port)};
  if (listener.certificate.empty()) return listener;
  listener.protocol = http || backend == "https" ? "HTTPS" : "SSL";
  if (backend == "https" || backend == "ssl") {
    listener.instance_protocol = absl::AsciiStrToUpper(backend);
  } else if (!http && !backend.empty() && backend != "tcp") {
    reader.Reject(keys::kBackendProtocol, "must be one of: http, https, ssl, tcp");
  }
  return listener;
}

void ParseListeners(const ParseInput& input, Spec& spec) {
  const Tls tls(input);
  spec.ssl_policy = tls.policy();
  bool secure = false;
  for (const pb::ServicePort& port : input.service.ports()) {
    if (port.protocol() != "TCP") {
      input.reader.Fail(absl::StrCat("port ", port.port(), ": a Classic ELB does not carry ",
                                     port.protocol(), "; it has only TCP, and an NLB also UDP"));
    }
    spec.open_ports.push_back(port.port());
    if (port.node_port() == 0) continue;
    spec.listeners.push_back(ParseListener(input.reader, port, tls));
    secure |= !spec.listeners.back().certificate.empty();
  }
  if (spec.listeners.empty()) input.reader.Fail("the Service has no port with a node port");
  const StringSet known = {"http", "https", "ssl", "tcp"};
  if (!secure && !known.contains(input.reader.Text(keys::kBackendProtocol))) {
    input.reader.Ignore(keys::kBackendProtocol, "the values are http, https, ssl and tcp");
  }
}

std::string ParseHealthTarget(const ParseInput& input, int first_node_port) {
  Reader& reader = input.reader;
  const std::string backend = absl::AsciiStrToLower(reader.Text(keys::kBackendProtocol));
  std::string protocol = backend == "https" || backend == "ssl" ? "SSL" : "TCP";
  int port = first_node_port;
  // What "traffic-port" stands for. With the shared probe, that is the shared port.
  int traffic_port = first_node_port;
  std::string path = "/";
  if (HasHealthCheckNodePort(input.service)) {
    protocol = "HTTP";
    port = input.service.health_check_node_port();
    path = "/healthz";
  } else if (input.settings.shared_probe) {
    protocol = "HTTP";
    port = traffic_port = input.settings.shared_probe_port;
    path = input.settings.shared_probe_path;
  }
  // As it is written, which is how cloud-provider-aws sends and compares it.
  if (reader.Choice(keys::kHealthProtocol).has_value()) {
    protocol = std::string(absl::StripAsciiWhitespace(reader.Text(keys::kHealthProtocol)));
  }
  port = ParseHealthPort(reader, port);
  return absl::StrCat(protocol, ":", port == 0 ? traffic_port : port,
                      ParseHealthPath(reader, protocol, path));
}

HealthCheck ParseHealthCheck(const ParseInput& input, int first_node_port) {
  Reader& reader = input.reader;
  HealthCheck health{.target = ParseHealthTarget(input, first_node_port),
                     .interval = reader.Integer(keys::kHealthInterval).value_or(10),
                     .healthy_threshold = reader.Integer(keys::kHealthyThreshold).value_or(2),
                     .unhealthy_threshold = reader.Integer(keys::kUnhealthyThreshold).value_or(6)};
  health.timeout =
      reader.Integer(keys::kHealthTimeout, 2, 60).value_or(std::min(5, health.interval - 1));
  if (health.timeout >= health.interval) {
    reader.Reject(keys::kHealthTimeout,
                  absl::StrCat("must be less than the interval, which is ", health.interval));
  }
  return health;
}

StringMap ParseAttributes(Reader& reader) {
  StringMap attributes = DefaultAttributes();
  const auto set_number = [&](const char* name, std::optional<int> value) {
    if (value.has_value()) attributes[name] = absl::StrCat(*value);
  };
  if (reader.Bool(keys::kCrossZone).value_or(false)) attributes[kCrossZoneEnabled] = "true";
  if (reader.Bool(keys::kDrainingEnabled).value_or(false)) attributes[kDrainingEnabled] = "true";
  set_number(kDrainingTimeout, IntegerUnlessEmpty(reader, keys::kDrainingTimeout));
  set_number(kIdleTimeout, IntegerUnlessEmpty(reader, keys::kIdleTimeout));

  std::optional<std::string> interval;
  if (!reader.Text(keys::kAccessLogInterval).empty()) {
    interval = reader.Choice(keys::kAccessLogInterval);
  }
  if (const AccessLog log = ParseAccessLog(reader); log.enabled) {
    attributes[kAccessLogEnabled] = "true";
    attributes[kAccessLogBucket] = log.bucket;
    if (!log.prefix.empty()) attributes[kAccessLogPrefix] = log.prefix;
    if (interval.has_value()) attributes[kAccessLogInterval] = *interval;
  }
  return attributes;
}

}  // namespace

Spec ParseSpec(const ParseInput& input, CommonSpec common) {
  Reader& reader = input.reader;
  Spec spec{std::move(common)};
  // The first group becomes the source of a rule that admits all traffic to the Nodes, and EC2
  // would take a CIDR or a prefix list there just as well.
  for (const char* key : {keys::kSecurityGroups, keys::kExtraSecurityGroups}) {
    if (!AreIds(reader.List(key), "sg-")) reader.Reject(key, kMustListGroups);
  }
  ParseListeners(input, spec);
  spec.health =
      ParseHealthCheck(input, spec.listeners.empty() ? 0 : spec.listeners[0].instance_port);
  spec.attributes = ParseAttributes(reader);
  const std::string proxy = reader.Text(keys::kProxyProtocol);
  spec.proxy_protocol = proxy == "*";
  if (!proxy.empty() && !spec.proxy_protocol) reader.Reject(keys::kProxyProtocol, "must be *");
  if (reader.Has(keys::kTargetGroupAttributes)) {
    reader.Reject(keys::kTargetGroupAttributes, "is only for an NLB");
  }
  if (!spec.security_groups.empty() && !spec.source_ranges.contains("0.0.0.0/0")) {
    input.notices.push_back({kSourceRangesSkipped, kRangesNeedManagedGroup});
  }
  return spec;
}

}  // namespace hawser::aws::lb::classic
