#include "plugins/alibaba/load_balancers/annotations.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "plugins/alibaba/api/config.h"

namespace hawser::alibaba::lb {
namespace {

constexpr char kPrefix[] = "service.beta.kubernetes.io/alibaba-cloud-loadbalancer-";
constexpr char kOldPrefix[] = "service.beta.kubernetes.io/alicloud-loadbalancer-";

constexpr int kClbLayer4 = kClbTcp | kClbUdp;
constexpr int kClbLayer7 = kClbHttp | kClbHttps;
constexpr int kClbListeners = kClbLayer4 | kClbLayer7;

// A switch is "on" or "off" to the API too, unless the field's name ends in "Enabled".
struct Setting {
  const char* annotation;
  int targets;
  const char* field;
  // Where this API takes less than the annotation's row allows, or spells it otherwise.
  const char* choices = nullptr;
  int max = 0;
};

constexpr Setting kSettings[] = {
    {"name", kClb | kNlb | kAlb, "LoadBalancerName"},
    {"resource-group-id", kClb | kNlb | kAlb, "ResourceGroupId"},
    {"address-type", kClb, "AddressType"},
    {"address-type", kNlb | kAlb, "AddressType", "Internet Intranet"},
    {"ip-version", kClb, "AddressIPVersion", "ipv4 ipv6"},
    {"ip-version", kNlb, "AddressIpVersion", "ipv4 DualStack"},
    {"vswitch-id", kClb, "VSwitchId"},
    {"network-type", kClb, "NetworkType"},
    {"ip", kClb, "Address"},
    {"spec", kClb, "LoadBalancerSpec"},
    {"instance-charge-type", kClb, "InstanceChargeType"},
    {"charge-type", kClb, "InternetChargeType"},
    {"bandwidth", kClb, "Bandwidth"},
    {"master-zoneid", kClb, "MasterZoneId"},
    {"slave-zoneid", kClb, "SlaveZoneId"},
    {"delete-protection", kClb, "DeleteProtection"},
    {"modification-protection", kClb, "ModificationProtectionStatus"},
    {"ipv6-address-type", kNlb, "Ipv6AddressType", "Internet Intranet"},
    {"cross-zone-enabled", kNlb, "CrossZoneEnabled"},
    {"edition", kAlb, "LoadBalancerEdition"},

    {"cert-id", kClbHttps, "ServerCertificateId"},
    {"cert-id", kNlbTls, "CertificateIds[]"},
    {"cert-id", kAlbTls, "Certificates.1.CertificateId"},
    {"tls-cipher-policy", kClbHttps, "TLSCipherPolicy"},
    {"tls-cipher-policy", kNlbTls | kAlbTls, "SecurityPolicyId"},
    {"http2-enabled", kClbHttps, "EnableHttp2"},
    {"http2-enabled", kAlbTls, "Http2Enabled"},
    {"cacert", kNlbTls, "CaEnabled"},
    {"cacert-id", kNlbTls, "CaCertificateIds[]"},
    {"alpn", kNlbTls, "AlpnEnabled"},
    {"alpn-policy", kNlbTls, "AlpnPolicy"},
    {"scheduler", kClbListeners, "Scheduler"},
    {"scheduler", kNlbGroup, "Scheduler", "Wrr Wlc rr sch tch qch"},
    {"scheduler", kAlbGroup, "Scheduler", "Wrr Wlc Sch"},
    {"persistence-timeout", kClbTcp, "PersistenceTimeout"},
    {"established-timeout", kClbTcp, "EstablishedTimeout"},
    {"idle-timeout", kClbLayer7, "IdleTimeout", nullptr, 60},
    {"idle-timeout", kNlbListener | kAlbListener, "IdleTimeout"},
    {"request-timeout", kClbLayer7 | kAlbListener, "RequestTimeout"},
    {"connection-drain", kClbLayer4, "ConnectionDrain"},
    {"connection-drain", kNlbGroup, "ConnectionDrainEnabled"},
    {"connection-drain-timeout", kClbLayer4 | kNlbGroup, "ConnectionDrainTimeout"},
    {"proxy-protocol", kClbLayer4, "ProxyProtocolV2Enabled"},
    {"proxy-protocol", kNlbListener, "ProxyProtocolEnabled"},
    {"ppv2-pvl-ep-id-enabled", kNlbListener, "ProxyProtocolV2Config.Ppv2PrivateLinkEpIdEnabled"},
    {"ppv2-pvl-eps-id-enabled", kNlbListener, "ProxyProtocolV2Config.Ppv2PrivateLinkEpsIdEnabled"},
    {"ppv2-pvl-vpc-id-enabled", kNlbListener, "ProxyProtocolV2Config.Ppv2VpcIdEnabled"},
    {"cps", kNlbListener, "Cps"},
    {"preserve-client-ip", kNlbGroup, "PreserveClientIpEnabled"},
    {"sticky-session", kClbLayer7, "StickySession"},
    {"sticky-session", kAlbGroup, "StickySessionConfig.StickySessionEnabled"},
    {"sticky-session-type", kClbLayer7, "StickySessionType"},
    {"sticky-session-type", kAlbGroup, "StickySessionConfig.StickySessionType", "Insert Server"},
    {"cookie-timeout", kClbLayer7, "CookieTimeout"},
    {"cookie-timeout", kAlbGroup, "StickySessionConfig.CookieTimeout"},
    {"cookie", kClbLayer7, "Cookie"},
    {"cookie", kAlbGroup, "StickySessionConfig.Cookie"},
    {"xforwardedfor-proto", kClbLayer7, "XForwardedFor_proto"},
    {"xforwardedfor-slbport", kClbLayer7, "XForwardedFor_SLBPORT"},
    {"xforwardedfor-clientsrcport", kClbLayer7, "XForwardedFor_ClientSrcPort"},
    {"acl-status", kClbListeners, "AclStatus"},
    {"acl-type", kClbListeners, "AclType"},
    {"acl-id", kClbListeners, "AclId"},

    {"health-check-switch", kClbLayer4, "HealthCheckSwitch"},
    {"health-check-flag", kClbLayer7, "HealthCheck"},
    {"health-check-flag", kNlbGroup | kAlbGroup, "HealthCheckConfig.HealthCheckEnabled"},
    {"health-check-type", kClbTcp, "HealthCheckType", "tcp http"},
    {"health-check-type", kNlbCheck, "HealthCheckConfig.HealthCheckType", "TCP HTTP UDP"},
    {"health-check-type", kAlbGroup, "HealthCheckConfig.HealthCheckProtocol", "TCP HTTP"},
    {"health-check-interval", kClbListeners, "HealthCheckInterval"},
    {"health-check-interval", kNlbCheck | kAlbGroup, "HealthCheckConfig.HealthCheckInterval"},
    {"health-check-connect-port", kClbListeners, "HealthCheckConnectPort"},
    {"health-check-connect-port", kNlbCheck | kAlbGroup,
     "HealthCheckConfig.HealthCheckConnectPort"},
    {"health-check-connect-timeout", kClbLayer4, "HealthCheckConnectTimeout"},
    {"health-check-connect-timeout", kNlbCheck, "HealthCheckConfig.HealthCheckConnectTimeout"},
    {"health-check-timeout", kClbLayer7, "HealthCheckTimeout"},
    {"health-check-timeout", kAlbGroup, "HealthCheckConfig.HealthCheckTimeout"},
    {"healthy-threshold", kClbListeners, "HealthyThreshold"},
    {"healthy-threshold", kNlbCheck | kAlbGroup, "HealthCheckConfig.HealthyThreshold"},
    {"unhealthy-threshold", kClbListeners, "UnhealthyThreshold"},
    {"unhealthy-threshold", kNlbCheck | kAlbGroup, "HealthCheckConfig.UnhealthyThreshold"},
    {"health-check-uri", kClbTcp | kClbLayer7, "HealthCheckURI"},
    {"health-check-uri", kNlbCheck, "HealthCheckConfig.HealthCheckUrl"},
    {"health-check-uri", kAlbGroup, "HealthCheckConfig.HealthCheckPath"},
    {"health-check-domain", kClbTcp | kClbLayer7, "HealthCheckDomain"},
    {"health-check-domain", kNlbCheck, "HealthCheckConfig.HealthCheckDomain"},
    {"health-check-domain", kAlbGroup, "HealthCheckConfig.HealthCheckHost"},
    {"health-check-httpcode", kClbTcp | kClbLayer7, "HealthCheckHttpCode"},
    {"health-check-httpcode", kNlbCheck, "HealthCheckConfig.HealthCheckHttpCode[]"},
    {"health-check-httpcode", kAlbGroup, "HealthCheckConfig.HealthCheckCodes[]"},
    {"health-check-method", kClbLayer7, "HealthCheckMethod"},
    {"health-check-method", kNlbCheck, "HealthCheckConfig.HttpCheckMethod", "GET HEAD"},
    {"health-check-method", kAlbGroup, "HealthCheckConfig.HealthCheckMethod", "GET HEAD"},
};

std::vector<cloud::Annotation> Rows() {
  using Type = cloud::AnnotationType;
  const auto range = Type::Integer;
  const auto one_of = [](const char* words) { return Type::OneOf(absl::StrSplit(words, ' ')); };
  const Type on_off = one_of("on off");
  const Type text = Type::Other("text");
  const Type id = Type::Other("id");
  const Type ids = Type::Other("list of ids");
  const auto list = [](const char* form) { return Type::Other(absl::StrCat("list of ", form)); };
  return {
      {"type", text, "", "With the gate `LoadBalancerTypeAnnotation`: `nlb` asks for an NLB"},
      {"tunnel-type", text, "", "Any value leaves a Service with no class to another controller"},
      {"id", id, "", "CLB, NLB: use this load balancer, and never delete it"},
      {"force-override-listeners", Type::Bool(), "false", "With `id`: manage the listeners too"},
      {"vgroup-port", list("GROUP:PORT"), "", "With `id`: put the backends in these groups"},
      {"weight", range(0, 100), "", "With `vgroup-port`: the sum of this cluster's weights"},
      {"preserve-lb-on-delete", text, "", "Any value keeps the load balancer after the Service"},
      {"name", text, "From the UID", "The load balancer's name"},
      {"additional-resource-tags", list("KEY=VALUE"), "", "The load balancer's other tags"},
      {"resource-group-id", id, "The config's", "Fixed at creation"},
      {"address-type", one_of("internet intranet"), "internet", "Only an NLB's can change"},
      {"ip-version", one_of("ipv4 ipv6 DualStack"), "ipv4", "CLB, NLB: fixed at creation"},
      {"vswitch-id", id, "The config's", "Intranet CLB: read at creation"},
      {"network-type", one_of("vpc classic"), "vpc", "Intranet CLB: fixed at creation"},
      {"ip", text, "", "Intranet CLB: its address, fixed at creation"},
      {"master-zoneid", id, "", "CLB: fixed at creation"},
      {"slave-zoneid", id, "", "CLB: fixed at creation"},
      {"instance-charge-type", one_of("PayByCLCU PayBySpec"), "PayByCLCU", "CLB"},
      {"spec", text, "slb.s1.small", "CLB that is `PayBySpec`"},
      {"charge-type", one_of("paybytraffic paybybandwidth"), "", "Internet CLB"},
      {"bandwidth", range(1, 100'000), "", "CLB with `paybybandwidth`: in Mbit/s"},
      {"delete-protection", on_off, "on", "CLB"},
      {"modification-protection", one_of("ConsoleProtection NonProtection"), "ConsoleProtection",
       "CLB"},
      {"external-ip-type", one_of("eip"), "", "CLB: put its elastic IPs in the status"},
      {"hostname", text, "", "CLB: put only this name in the status"},
      {"zone-maps", list("ZONE:VSWITCH[:IP[:EIP]]"), "", "NLB, ALB: needed to create one"},
      {"security-group-ids", ids, "", "NLB: an empty value takes it out of all"},
      {"bandwidth-package-id", id, "", "NLB: an empty value detaches it"},
      {"ipv6-address-type", one_of("internet intranet"), "", "Dual-stack NLB"},
      {"cross-zone-enabled", on_off, "", "NLB"},
      {"edition", one_of("Basic Standard"), "Basic", "ALB"},

      {"protocol-port", list("PROTOCOL:PORT"), "The port's",
       "CLB: tcp, udp, http, https. NLB: tcp, udp, tcpssl. ALB: http, https"},
      {"listener-port-range", list("FIRST-LAST:PORT"), "", "NLB with Pod backends"},
      {"forward-port", list("PORT:PORT"), "", "CLB http: redirect to this https port"},
      {"cert-id", ids, "", "https and tcpssl, which need it. Only tcpssl takes several"},
      {"tls-cipher-policy", id, "", "https and tcpssl"},
      {"http2-enabled", on_off, "", "https"},
      {"domain-extensions", list("DOMAIN:CERTIFICATE"), "", "CLB https"},
      {"additional-cert-ids", ids, "", "NLB tcpssl"},
      {"cacert", on_off, "", "NLB tcpssl: ask clients for certificates"},
      {"cacert-id", ids, "", "NLB tcpssl"},
      {"alpn", on_off, "", "NLB tcpssl"},
      {"alpn-policy", one_of("HTTP1Only HTTP2Only HTTP2Optional HTTP2Preferred"), "", "NLB tcpssl"},
      {"scheduler", one_of("rr wrr wlc sch tch qch"), "CLB: rr", "`rr` ignores weights"},
      {"persistence-timeout", range(0, 3600), "", "CLB tcp"},
      {"established-timeout", range(10, 900), "", "CLB tcp"},
      {"idle-timeout", range(1, 900), "", "CLB http and https (at most 60), NLB, ALB"},
      {"request-timeout", range(1, 180), "", "http and https"},
      {"connection-drain", on_off, "", "CLB tcp and udp, NLB"},
      {"connection-drain-timeout", range(1, 900), "", "CLB tcp and udp, NLB"},
      {"proxy-protocol", on_off, "", "CLB tcp and udp, NLB"},
      {"ppv2-pvl-ep-id-enabled", on_off, "", "NLB: send the PrivateLink endpoint's id"},
      {"ppv2-pvl-eps-id-enabled", on_off, "", "NLB: send the endpoint service's id"},
      {"ppv2-pvl-vpc-id-enabled", on_off, "", "NLB: send the VPC's id"},
      {"cps", range(0, 1'000'000), "", "NLB: new connections a second; 0 is no limit"},
      {"sticky-session", on_off, "off", "http and https"},
      {"sticky-session-type", one_of("insert server"), "", "http and https"},
      {"cookie-timeout", range(1, 86'400), "", "http and https, with `insert`"},
      {"cookie", text, "", "http and https, with `server`"},
      {"xforwardedfor-proto", on_off, "", "CLB http and https"},
      {"xforwardedfor-slbport", on_off, "", "CLB http and https"},
      {"xforwardedfor-clientsrcport", on_off, "", "CLB http and https"},
      {"acl-status", on_off, "", "CLB"},
      {"acl-type", one_of("white black"), "", "CLB"},
      {"acl-id", ids, "", "CLB"},

      {"health-check-switch", on_off, "", "CLB tcp and udp"},
      {"health-check-flag", on_off, "CLB, ALB: off",
       "CLB http and https, NLB, ALB: their other check settings need `on`"},
      {"health-check-type", one_of("tcp http udp"), "", "CLB tcp, NLB, ALB"},
      {"health-check-interval", range(1, 50), "", "In seconds"},
      {"health-check-connect-port", range(1, 65'535), "The backend's", "The port to check"},
      {"health-check-connect-timeout", range(1, 300), "", "CLB tcp and udp, NLB"},
      {"health-check-timeout", range(1, 300), "", "CLB http and https, ALB"},
      {"healthy-threshold", range(2, 10), "", "Checks in a row"},
      {"unhealthy-threshold", range(2, 10), "", "Checks in a row"},
      {"health-check-uri", text, "", "For checks over HTTP"},
      {"health-check-domain", text, "", "For checks over HTTP"},
      {"health-check-httpcode", list("http_2xx to http_5xx"), "", "For checks over HTTP"},
      {"health-check-method", one_of("get head"), "", "CLB http and https, NLB, ALB"},

      {kBackendTypeAnnotation, one_of("ecs eni"), "The config's", "`eni` sends straight to Pods"},
      {"backend-label", list("KEY=VALUE"), "", "Only Nodes with all these labels are backends"},
      {"remove-unscheduled-backend", on_off, "off", "Cordoned Nodes are not backends"},
      {"backend-ip-version", one_of("ipv4 ipv6 dualstack"), "ipv4",
       "CLB, NLB: needs the gate `IPv6DualStack` and a matching `ip-version`"},
      {"default-weight", range(0, 100), "100", "Of each backend, but for `Local`"},
      {"ignore-weight-update", on_off, "off", "Leave the weights of existing backends alone"},
      {"server-group-type", one_of("Instance Ip"), "Instance", "NLB"},
      {"preserve-client-ip", on_off, "", "NLB"},
  };
}

// Certificates and policies have underscores in theirs.
bool IsResourceId(const std::string& text) {
  return IsIdentifier(absl::StrReplaceAll(text, {{"_", "-"}}));
}

pb::Service WithOnePrefix(const pb::Service& service) {
  pb::Service plain;
  for (const auto& [key, value] : service.annotations()) {
    absl::string_view name = key;
    const bool old = absl::ConsumePrefix(&name, kOldPrefix);
    if (old && (name == "type" || name == "tunnel-type")) continue;
    std::string& kept = (*plain.mutable_annotations())[old ? absl::StrCat(kPrefix, name) : key];
    const absl::string_view text = absl::StripAsciiWhitespace(value);
    if (kept.empty() || (!old && !text.empty())) kept = std::string(text);
  }
  return plain;
}

}  // namespace

const cloud::AnnotationTable& AnnotationsTable() {
  static const auto* const table = new cloud::AnnotationTable(kPrefix, Rows());
  return *table;
}

StringSet SettableFields(int targets) {
  StringSet fields;
  for (const Setting& setting : kSettings) {
    if ((setting.targets & targets) != 0) fields.insert(setting.field);
  }
  return fields;
}

Annotations::Annotations(const pb::Service& service)
    : service_(WithOnePrefix(service)), reader_(AnnotationsTable(), service_) {}

std::string Annotations::Text(const std::string& name) {
  used_.insert(name);
  return reader_.Text(name);
}

std::optional<int> Annotations::Integer(const std::string& name) {
  return Text(name).empty() ? std::nullopt : reader_.Integer(name);
}

std::optional<std::string> Annotations::Choice(const std::string& name) {
  used_.insert(name);
  return reader_.Choice(name);
}

std::optional<std::vector<std::string>> Annotations::List(const std::string& name) {
  used_.insert(name);
  if (!reader_.Has(name)) return std::nullopt;
  return reader_.List(name);
}

std::vector<std::vector<std::string>> Annotations::Tuples(const std::string& name, size_t least,
                                                          size_t most, absl::string_view form) {
  used_.insert(name);
  std::vector<std::vector<std::string>> tuples;
  for (const std::string& entry : reader_.List(name)) {
    std::vector<std::string> parts = absl::StrSplit(entry, ':');
    for (std::string& part : parts) absl::StripAsciiWhitespace(&part);
    if (parts.size() < least || parts.size() > most || parts[0].empty() ||
        !IsResourceId(parts[1])) {
      reader_.Reject(name, absl::StrCat("must be a list of ", form));
      return {};
    }
    parts.resize(most);
    tuples.push_back(std::move(parts));
  }
  return tuples;
}

Fields Annotations::Settings(int targets) {
  Fields fields;
  for (const Setting& setting : kSettings) {
    if ((setting.targets & targets) == 0) continue;
    const std::string name = setting.annotation;
    const cloud::AnnotationType& type = AnnotationsTable().Row(name).type;
    std::string value = Text(name);
    if (value.empty()) continue;
    if (setting.choices != nullptr) {
      value = reader_.Choice(name, absl::StrSplit(setting.choices, ' ')).value_or("");
    } else if (!type.choices.empty()) {
      value = Choice(name).value_or("");
      if (std::string_view(setting.field).ends_with("Enabled")) {
        value = value == "on" ? "true" : "false";
      }
    } else if (type.description.starts_with("integer")) {
      // Where zero is no valid setting, it has always meant "not set".
      if (value == "0" && type.min > 0) continue;
      const int max = setting.max > 0 ? setting.max : type.max;
      value = absl::StrCat(reader_.Integer(name, type.min, max).value_or(0));
    } else if (type.description.starts_with("list")) {
      value = absl::StrJoin(reader_.List(name), ",");
    }
    if (!value.empty()) fields[setting.field] = std::move(value);
  }
  return fields;
}

absl::Status Annotations::Finish(sdk::CallContext& context) {
  for (const cloud::Annotation& row : AnnotationsTable().rows()) {
    const std::string& type = row.type.description;
    const std::string text = reader_.Text(row.name);
    const std::vector<std::string> entries = reader_.List(row.name);
    if (!used_.contains(row.name)) {
      reader_.Ignore(row.name, absl::StrCat("it does not apply to this Service (", row.help, ")"));
    } else if (type == "id" && !text.empty() && !IsResourceId(text)) {
      reader_.Reject(row.name, "must be an id");
    } else if (type == "list of ids" &&
               !std::all_of(entries.begin(), entries.end(), IsResourceId)) {
      reader_.Reject(row.name, "must be a list of ids");
    }
  }
  reader_.CheckNames();
  return reader_.Report(context);
}

}  // namespace hawser::alibaba::lb
