#include "plugins/azure/load_balancers/annotations.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"

#include "hawser/cloud/text.h"
#include "hawser/server/service.h"
#include "plugins/azure/config/names.h"

namespace hawser::azure {
namespace {

using Type = cloud::AnnotationType;

Type ProbeProtocolType() { return Type::Other("`tcp`, `http` or `https`"); }

std::vector<cloud::Annotation> ServiceRows() {
  const Type flag = Type::Bool();
  const Type name = Type::Other("name");
  const Type id = Type::Other("resource id");
  const Type address = Type::Other("address");
  const Type pairs = Type::Other("`KEY=VALUE,...`");
  const Type commas = Type::Other("list, with commas");
  const Type spaces = Type::Other("list, with spaces");
  return {
      {"load-balancer-internal", flag, "false",
       "Use the internal load balancer. Only `true` in lower case counts."},
      {"load-balancer-internal-subnet", name, "`subnetName`", "The internal frontend's subnet."},
      {"load-balancer-ipv4", address, "`spec.loadBalancerIP`",
       "A private address, or that of an existing public IP. Services with one address share it."},
      {"load-balancer-ipv6", address, "`spec.loadBalancerIP`", "The same for IPv6."},
      {"load-balancer-resource-group", name, "`resourceGroup`", "Where the public IP is."},
      {"load-balancer-mode", Type::Other("`auto`, `__auto__` or a VM set"), "the primary set",
       "Which Basic load balancer to use."},
      {"load-balancer-sku", Type::Other("`standard` or `basic`"), "",
       "No effect. A Warning if it differs from `loadBalancerSku`."},
      {"load-balancer-configurations", commas, "",
       "No effect: several Standard load balancers are not supported."},
      {"load-balancer-tcp-idle-timeout", Type::Integer(4, 100), "4", "In minutes."},
      {"load-balancer-disable-tcp-reset", flag, "false", "Drop idle connections silently."},
      {"load-balancer-enable-high-availability-ports", flag, "false",
       "One rule for all ports. Internal and Standard only."},
      {"disable-load-balancer-floating-ip", flag, "false",
       "Send traffic to the Nodes' own addresses and node ports."},
      {"load-balancer-health-probe-protocol", ProbeProtocolType(), "tcp",
       "A port's `appProtocol` wins."},
      {"load-balancer-health-probe-request-path", Type::Other("path"), "/", "For HTTP and HTTPS."},
      {"load-balancer-health-probe-interval", Type::Integer(5, 59), "5", "In seconds."},
      {"load-balancer-health-probe-num-of-probe", Type::Integer(2, 23), "2",
       "The probe's threshold. Times the interval, it must be under 120."},
      {"dns-label-name", Type::Other("DNS label"), "",
       "The public IP's label. Empty removes it; without the annotation it is left alone."},
      {"pip-name", name, "", "An existing public IP."},
      {"pip-name-ipv6", name, "", "The same for IPv6. A single-stack Service may use either."},
      {"pip-prefix-id", id, "", "The prefix to take a new public IP from."},
      {"pip-prefix-id-ipv6", id, "", "The same for IPv6. A single-stack Service may use either."},
      {"pip-tags", pairs, "", "Tags of a public IP that the plugin made, over the config's."},
      {"pip-ip-tags", pairs, "", "Its IP tags."},
      {"additional-public-ips", commas, "", "Added to the status and the security group alone."},
      {"allowed-ip-ranges", commas, "", "Sources. Not with `spec.loadBalancerSourceRanges`."},
      {std::string(sdk::kSourceRangesAnnotation), commas, "", "Added to those."},
      {"allowed-service-tags", commas, "", "Sources, such as `AzureCloud`."},
      {"deny-all-except-load-balancer-source-ranges", flag, "false",
       "With source ranges, shut out the rest of the virtual network too."},
      {"disable-load-balancer-nsg-rule", flag, "false", "Keep no security rules for the Service."},
      {"shared-securityrule", flag, "", "No effect: equal rules are always shared."},
      {"pls-create", flag, "false", "Make a private link service, which goes with the frontend."},
      {"pls-name", name, "`pls-` and the frontend's", "It cannot be changed."},
      {"pls-resource-group", name, "`privateLinkServiceResourceGroup`", "Where it is."},
      {"pls-ip-configuration-subnet", name, "the frontend's", "The subnet of its addresses."},
      {"pls-ip-configuration-ip-address-count", Type::Integer(1, 8), "1", "How many it has."},
      {"pls-ip-configuration-ip-address", spaces, "", "Static ones. The first is the primary."},
      {"pls-proxy-protocol", flag, "false", "Send the PROXY protocol."},
      {"pls-fqdns", spaces, "", "Its domain names."},
      {"pls-visibility", spaces, "", "Subscriptions that see it, or `*`."},
      {"pls-auto-approval", spaces, "", "Subscriptions whose connections are approved."},
  };
}

}  // namespace

const cloud::AnnotationTable& Annotations() {
  static const auto* const kTable =
      new cloud::AnnotationTable("service.beta.kubernetes.io/azure-", ServiceRows());
  return *kTable;
}

cloud::AnnotationTable PortAnnotations(int port) {
  const char* wide = "the Service's";
  return {absl::StrCat("service.beta.kubernetes.io/port_", port, "_"),
          {
              {"no_lb_rule", Type::Bool(), "false", "No rule and no probe."},
              {"no_probe_rule", Type::Bool(), "false", "No probe."},
              {"health-probe_port", Type::Other("name or number"), "the node port",
               "A port of the Service, which stands for its node port, or any other number."},
              {"health-probe_protocol", ProbeProtocolType(), wide, "It wins over `appProtocol`."},
              {"health-probe_request-path", Type::Other("path"), wide, "For HTTP and HTTPS."},
              {"health-probe_interval", Type::Integer(5, 59), wide, "In seconds."},
              {"health-probe_num-of-probe", Type::Integer(2, 23), wide, "The probe's threshold."},
          }};
}

std::string ReadText(const cloud::AnnotationReader& reader, absl::string_view name) {
  return cloud::Trimmed(reader.Text(name));
}

bool ReadFlag(cloud::AnnotationReader& reader, absl::string_view name) {
  const std::string text = ReadText(reader, name);
  if (!text.empty() && !Same(text, "true") && !Same(text, "false")) {
    reader.Reject(name, "must be true or false");
  }
  return Same(text, "true");
}

std::string ReadName(cloud::AnnotationReader& reader, absl::string_view name) {
  std::string text = ReadText(reader, name);
  if (text.empty() || IsName(text)) return text;
  reader.Reject(name, kNotAName);
  return "";
}

}  // namespace hawser::azure
