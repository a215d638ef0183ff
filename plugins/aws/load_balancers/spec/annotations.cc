#include "plugins/aws/load_balancers/spec/annotations.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/server/service.h"

namespace hawser::aws::lb {
namespace {

using Type = cloud::AnnotationType;

std::vector<cloud::Annotation> PlacementRows() {
  return {
      {keys::kType, Type::OneOf({"nlb", "nlb-ip", "external"}), "",
       "The kind of load balancer; any other value gives a Classic ELB. It cannot change. `nlb-ip` "
       "and `external` are left to the AWS Load Balancer Controller unless the config says "
       "otherwise."},
      {keys::kTargetType, Type::OneOf({"instance", "ip"}), "instance",
       "With a class: whether the targets are Nodes or Pods."},
      {keys::kInternal, Type::Other("text"), "false",
       "Any value but an empty one and exactly `false` makes it internal. It cannot change."},
      {keys::kScheme, Type::OneOf({"internal", "internet-facing"}), "",
       "With a class: takes precedence over `internal`."},
      {keys::kSubnets, Type::Other("list of subnet ids or Name tags"), "",
       "Replaces discovery. An NLB or ALB takes it at creation."},
      {keys::kEipAllocations, Type::Other("list of allocation ids"), "",
       "NLB: an Elastic IP for each subnet, at creation."},
      {keys::kPrivateAddresses, Type::Other("list of IPv4 addresses"), "",
       "NLB: a private address for each subnet, at creation."},
      {keys::kAdditionalTags, Type::Other("key=value pairs"), "",
       "Tags for each new resource. Those of a Classic ELB follow later changes."},
      {keys::kTargetNodeLabels, Type::Other("key=value pairs"), "",
       "Only Nodes with all these labels are targets. An empty value matches any."},
      {keys::kSecurityGroups, Type::Other("list of security group ids"), "",
       "Groups that decide who may connect, in place of the managed one. An NLB without a class "
       "takes them in Managed mode."},
      {keys::kExtraSecurityGroups, Type::Other("list of security group ids"), "",
       "Groups that are attached as well. An NLB must have had some at creation."},
  };
}

std::vector<cloud::Annotation> TrafficRows() {
  return {
      {keys::kSslCert, Type::Other("ARN of an ACM or IAM certificate"), "",
       "The load balancer ends TLS with this certificate."},
      {keys::kSslPorts, Type::Other("* or a list of port numbers and names, without spaces"), "*",
       "The ports that get the certificate."},
      {keys::kSslPolicy, Type::Other("name of a predefined policy"), "",
       "The TLS versions and ciphers. Without it, AWS chooses."},
      {keys::kBackendProtocol, Type::OneOf({"http", "https", "ssl", "tcp"}), "",
       "What the backends speak. An NLB takes `tcp` or `ssl`, and an ALB `http` or `https`; each "
       "defaults to the first, and a Classic ELB to `tcp`."},
      {keys::kProxyProtocol, Type::OneOf({"*"}), "",
       "Classic ELB: sends version 1 of the PROXY protocol to every backend port."},
      {keys::kTargetGroupAttributes, Type::Other("key=value pairs"), "",
       "NLB: `preserve_client_ip.enabled` and `proxy_protocol_v2.enabled`, each `true` or "
       "`false`."},
      {keys::kCrossZone, Type::Bool(), "false",
       "Sends traffic to targets in every zone. An ALB always does."},
      {keys::kDrainingEnabled, Type::Bool(), "false",
       "Classic ELB: lets the connections of a leaving instance finish."},
      {keys::kDrainingTimeout, Type::Integer(1, 3600), "",
       "Classic ELB: the seconds that they get. AWS starts with 300."},
      // The Classic API's model stops at 3600, but its user guide allows 4000, as an ALB does.
      {keys::kIdleTimeout, Type::Integer(1, 4000), "60",
       "Classic ELB and ALB: the seconds after which an idle connection is closed."},
      {keys::kAccessLogEnabled, Type::Bool(), "false", "Writes access logs to S3."},
      {keys::kAccessLogBucket, Type::Other("text"), "", "The bucket, which access logs need."},
      {keys::kAccessLogPrefix, Type::Other("text"), "", "The folder within that bucket."},
      {keys::kAccessLogInterval, Type::OneOf({"5", "60"}), "",
       "Classic ELB: the minutes between log files. AWS starts with 60."},
  };
}

std::vector<cloud::Annotation> HealthRows() {
  return {
      {keys::kHealthProtocol, Type::OneOf({"TCP", "HTTP", "HTTPS", "SSL"}), "",
       "How targets are probed. SSL is for a Classic ELB alone, and an ALB has no TCP."},
      {keys::kHealthPort, Type::Other("port number or traffic-port"), "",
       "The port that is probed."},
      {keys::kHealthPath, Type::Other("path"), "/",
       "For HTTP and HTTPS. A probe of kube-proxy defaults to `/healthz`."},
      {keys::kHealthInterval, Type::Integer(5, 300), "10",
       "The seconds between probes. An NLB or ALB defaults to 30, but for instances under the "
       "policy Local."},
      {keys::kHealthTimeout, Type::Integer(2, 120), "",
       "The seconds that a probe may take, within the interval. A Classic ELB defaults to 5 and "
       "allows 60."},
      {keys::kHealthyThreshold, Type::Integer(2, 10), "2",
       "The good probes that bring a target in. An NLB or ALB defaults to 3, but for instances "
       "under the policy Local."},
      {keys::kUnhealthyThreshold, Type::Integer(2, 10), "6",
       "The failed probes that take a target out. An NLB or ALB defaults to 3, or to 2 for "
       "instances under the policy Local."},
  };
}

std::vector<cloud::Annotation> AllRows() {
  std::vector<cloud::Annotation> rows;
  for (const auto& part : {PlacementRows(), TrafficRows(), HealthRows()}) {
    rows.insert(rows.end(), part.begin(), part.end());
  }
  rows.push_back({std::string(sdk::kSourceRangesAnnotation), Type::Other("list of CIDRs"),
                  "0.0.0.0/0", "Who may connect, unless `spec.loadBalancerSourceRanges` says."});
  rows.push_back({keys::kReconcileDrift, Type::Bool(), "false",
                  "Also corrects what is otherwise set only at creation."});
  return rows;
}

}  // namespace

const cloud::AnnotationTable& Annotations() {
  static const auto* const kTable =
      new cloud::AnnotationTable("service.beta.kubernetes.io/aws-load-balancer-", AllRows());
  return *kTable;
}

void CheckNames(Reader& reader, Kind kind) {
  reader.CheckNames();
  if (kind == Kind::kClassic) {
    for (const char* name : {keys::kEipAllocations, keys::kPrivateAddresses}) {
      reader.Ignore(name, "only an NLB has fixed addresses");
    }
    if (reader.Text(keys::kTargetType) != "instance") {
      reader.Ignore(keys::kTargetType, "IP targets need the class hawser/aws-nlb");
    }
    return;
  }
  for (const char* name :
       {keys::kAccessLogInterval, keys::kDrainingEnabled, keys::kDrainingTimeout}) {
    reader.Ignore(name, "it is only for a Classic ELB");
  }
  if (kind == Kind::kNetwork) {
    reader.Ignore(keys::kIdleTimeout, "it is only for a Classic ELB or an ALB");
  }
}

void RefuseControllersAnnotations(Reader& reader, const pb::Service& service) {
  for (const char* name :
       {"alpn-policy", "attributes", "disable-nlb-sg", "enable-icmp-for-path-mtu-discovery",
        "enable-prefix-for-ipv6-source-nat", "healthcheck-success-codes",
        "inbound-sg-rules-on-private-link-traffic", "ip-address-type", "ipv6-addresses",
        "manage-backend-security-group-rules", "minimum-load-balancer-capacity",
        "multi-cluster-target-group", "name", "proxy-protocol-per-target-group",
        "security-group-prefix-lists", "source-nat-ipv6-prefixes"}) {
    const std::string key = Annotations().prefix() + name;
    const auto found = service.annotations().find(key);
    if (found == service.annotations().end() || found->second.empty()) continue;
    // This one value asks for what every load balancer here has.
    if (absl::string_view(name) == "ip-address-type" && found->second == "ipv4") continue;
    reader.Fail(absl::StrCat("annotation ", key,
                             ": only the AWS Load Balancer Controller has this; remove it"));
  }
}

std::optional<int> IntegerUnlessEmpty(Reader& reader, absl::string_view name) {
  if (absl::StripAsciiWhitespace(reader.Text(name)).empty()) return std::nullopt;
  return reader.Integer(name);
}

StringMap ReadPairs(const Reader& reader, absl::string_view name) {
  StringMap pairs = reader.Pairs(name);
  for (auto& [key, value] : pairs) value = value.substr(0, value.find('='));
  return pairs;
}

}  // namespace hawser::aws::lb
