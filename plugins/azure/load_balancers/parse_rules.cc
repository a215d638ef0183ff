#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/text.h"
#include "plugins/azure/load_balancers/annotations.h"
#include "plugins/azure/load_balancers/spec.h"

namespace hawser::azure {
namespace {

// Azure's limit on a probe's interval times its threshold.
constexpr int kProbeWindow = 120;

// Reads one port's annotations, and hands their mistakes to the Service's reader.
class PortReader {
 public:
  PortReader(const pb::Service& service, int port, cloud::AnnotationReader& wide)
      : table_(PortAnnotations(port)), own_(table_, service), wide_(wide) {}
  PortReader(const PortReader&) = delete;
  PortReader& operator=(const PortReader&) = delete;
  ~PortReader() {
    if (!own_.status().ok()) wide_.Fail(own_.status().message());
  }

  cloud::AnnotationReader& own() { return own_; }

  // These two give the port's setting, or else the Service's.
  std::string Text(const std::string& setting) {
    const std::string text = ReadText(own_, "health-probe_" + setting);
    return text.empty() ? ReadText(wide_, "load-balancer-health-probe-" + setting) : text;
  }
  int Integer(const std::string& setting, int fallback) {
    const std::optional<int> value = own_.Integer("health-probe_" + setting);
    return value ? *value
                 : wide_.Integer("load-balancer-health-probe-" + setting).value_or(fallback);
  }

 private:
  const cloud::AnnotationTable table_;
  cloud::AnnotationReader own_;
  cloud::AnnotationReader& wide_;
};

class RuleParser {
 public:
  RuleParser(const Config& config, const pb::Service& service, cloud::AnnotationReader& reader,
             sdk::CallContext& context, const Spec& spec, Family& family)
      : config_(config),
        service_(service),
        reader_(reader),
        context_(context),
        spec_(spec),
        family_(family),
        shared_(config.shared_probe && service.external_traffic_policy() != "Local"),
        local_(service.external_traffic_policy() == "Local" &&
               service.health_check_node_port() != 0 && !spec.private_link.proxy_protocol) {}

  void AddRuleFor(const pb::ServicePort& port) {
    PortReader settings(service_, port.port(), reader_);
    if (ReadFlag(settings.own(), "no_lb_rule")) return;
    const bool sctp = port.protocol() == "SCTP";
    if (sctp && !(spec_.internal && config_.standard_sku)) {
      reader_.Fail(
          absl::StrCat("port ", port.port(), ": SCTP needs an internal Standard load balancer"));
    }
    const bool floating = spec_.access.floating && !InternalV6();
    Rule rule = NewRule(port, sctp ? "All" : port.protocol() == "UDP" ? "Udp" : "Tcp", floating);
    rule.properties["frontendPort"] = port.port();
    rule.properties["backendPort"] = floating ? port.port() : NodePort(port);
    if (!ReadFlag(settings.own(), "no_probe_rule")) {
      const bool aimed = settings.own().Has("health-probe_port");
      const bool own_probe = IsTcp(port) && !shared_ && (!local_ || aimed);
      rule.probe = own_probe ? AddPortProbe(port, settings, rule.name) : AddNodeProbe();
    }
    family_.rules.push_back(std::move(rule));
  }

  void AddRuleForAllPorts() {
    Rule rule = NewRule(service_.ports(0), "All", !InternalV6());
    rule.properties.update(
        {{"frontendPort", 0}, {"backendPort", 0}, {"enableTcpReset", TcpReset()}});
    rule.probe = AddNodeProbe();
    for (const pb::ServicePort& port : service_.ports()) {
      if (!rule.probe.empty() || !IsTcp(port)) continue;
      PortReader settings(service_, port.port(), reader_);
      rule.probe = AddPortProbe(port, settings, rule.name);
    }
    family_.rules.push_back(std::move(rule));
  }

 private:
  static bool IsTcp(const pb::ServicePort& port) {
    return port.protocol() != "UDP" && port.protocol() != "SCTP";
  }
  // Azure has no floating IP for these.
  [[nodiscard]] bool InternalV6() const { return spec_.internal && family_.v6; }
  bool TcpReset() { return !ReadFlag(reader_, "load-balancer-disable-tcp-reset"); }

  [[nodiscard]] std::string Name(absl::string_view protocol, int port) const {
    const std::string tail = absl::StrCat("-", protocol, "-", port);
    const std::string subnet = spec_.subnet.empty() ? "" : "-" + spec_.subnet;
    return absl::StrCat((spec_.prefix + subnet).substr(0, kMaxStem - tail.size()), tail,
                        FamilySuffix(spec_, family_));
  }

  int NodePort(const pb::ServicePort& port) {
    if (port.node_port() == 0) {
      reader_.Fail(absl::StrCat("port ", port.port(),
                                " has no node port, which its rule or probe needs; set "
                                "spec.allocateLoadBalancerNodePorts to true"));
    }
    return port.node_port();
  }

  Rule NewRule(const pb::ServicePort& port, const std::string& protocol, bool floating) {
    Json properties = {
        {"protocol", protocol},
        {"enableFloatingIP", floating},
        {"loadDistribution", service_.session_affinity() == "ClientIP" ? "SourceIP" : "Default"},
        {"idleTimeoutInMinutes", reader_.Integer("load-balancer-tcp-idle-timeout").value_or(4)},
        {"disableOutboundSnat", config_.disable_outbound_snat}};
    if (protocol == "Tcp" && config_.standard_sku) properties["enableTcpReset"] = TcpReset();
    return {Name(port.protocol(), port.port()), std::move(properties)};
  }

  // Without `settings`, the timing is the default.
  std::string AddProbe(const std::string& name, const std::string& protocol, int port,
                       const std::string& path, PortReader* settings) {
    const int interval = settings == nullptr ? 5 : settings->Integer("interval", 5);
    const int threshold = settings == nullptr ? 2 : settings->Integer("num-of-probe", 2);
    if (interval * threshold >= kProbeWindow) {
      reader_.Fail(absl::StrCat("the health probe's interval, ", interval,
                                ", times its num-of-probe, ", threshold, ", must be under ",
                                kProbeWindow));
    }
    Json& probe = family_.probes[name] = {{"protocol", protocol},
                                          {"port", port},
                                          {"requestPath", protocol == "Tcp" ? Json() : Json(path)},
                                          {"intervalInSeconds", interval}};
    // Azure Stack's API has no such field.
    if (!config_.azure_stack) probe["probeThreshold"] = threshold;
    return name;
  }

  // Empty if the Service has no probe that is about the Node as a whole.
  std::string AddNodeProbe() {
    if (shared_) {
      return AddProbe(kSharedProbe, "Http", config_.shared_probe_port, config_.shared_probe_path,
                      nullptr);
    }
    if (!local_) return "";
    const int port = service_.health_check_node_port();
    PortReader settings(service_, port, reader_);
    return AddProbe(Name("TCP", port), "Http", port, "/healthz", &settings);
  }

  int ProbedPort(const pb::ServicePort& port, PortReader& settings) {
    if (!settings.own().Has("health-probe_port")) return NodePort(port);
    const std::string text = ReadText(settings.own(), "health-probe_port");
    int number = 0;
    const bool numeric = absl::SimpleAtoi(text, &number);
    for (const pb::ServicePort& other : service_.ports()) {
      if (numeric ? other.port() == number : Same(other.name(), text)) return NodePort(other);
    }
    if (!numeric || number < 1 || number > 65535) {
      settings.own().Reject("health-probe_port", "must be a port of the Service, or 1 to 65535");
    }
    return number;
  }

  std::string AddPortProbe(const pb::ServicePort& port, PortReader& settings,
                           const std::string& name) {
    const bool by_app =
        !port.app_protocol().empty() && ReadText(settings.own(), "health-probe_protocol").empty();
    const std::string asked = by_app ? port.app_protocol() : settings.Text("protocol");
    const char* protocol = Same(asked, "http")                            ? "Http"
                           : Same(asked, "https") && config_.standard_sku ? "Https"
                                                                          : "Tcp";
    std::string path = settings.Text("request-path");
    if (!by_app && !asked.empty() && !Same(asked, protocol)) {
      context_.AddWarning(
          "AnnotationIgnored",
          absl::StrCat("port ", port.port(), " is probed with TCP: a ", config_.sku(),
                       " load balancer has no health probe protocol ", QuotedExcerpt(asked)));
    }
    if (by_app && Same(asked, protocol) && !Same(asked, "tcp") && path.empty()) {
      context_.AddEvent(
          "ProbeFollowsAppProtocol",
          absl::StrCat("port ", port.port(), " gets traffic only while GET / answers ",
                       "200; to change the path, set ",
                       Annotations().Key("load-balancer-health-probe-request-path")));
    }
    if (path.empty()) path = "/";
    return AddProbe(name, protocol, ProbedPort(port, settings), path, &settings);
  }

  const Config& config_;
  const pb::Service& service_;
  cloud::AnnotationReader& reader_;
  sdk::CallContext& context_;
  const Spec& spec_;
  Family& family_;
  const bool shared_;
  const bool local_;
};

}  // namespace

void ParseRules(const Config& config, const pb::Service& service, cloud::AnnotationReader& reader,
                sdk::CallContext& context, Spec& spec) {
  if (service.ports().empty()) return reader.Fail("the Service has no ports");
  const char* key = "load-balancer-enable-high-availability-ports";
  const bool all_ports = ReadFlag(reader, key) && spec.internal;
  if (all_ports && !config.standard_sku) reader.Ignore(key, "it needs the Standard SKU");
  for (Family& family : spec.families) {
    RuleParser parser(config, service, reader, context, spec, family);
    if (all_ports && config.standard_sku) {
      parser.AddRuleForAllPorts();
    } else {
      for (const pb::ServicePort& port : service.ports()) parser.AddRuleFor(port);
    }
  }
}

}  // namespace hawser::azure
