#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

#include "hawser/base/status.h"
#include "hawser/cloud/paging.h"
#include "plugins/aws/load_balancers/api/errors.h"
#include "plugins/aws/load_balancers/api/members.h"
#include "plugins/aws/load_balancers/api/v2_api.h"

namespace hawser::aws::lb::v2 {
namespace {

constexpr size_t kArnsPerCall = 20;

Balancer ReadBalancer(const Xml& item) {
  Balancer balancer{.name = item.Text("LoadBalancerName"),
                    .arn = item.Text("LoadBalancerArn"),
                    .type = item.Text("Type"),
                    .dns_name = item.Text("DNSName"),
                    .state = item.Text("State/Code"),
                    .state_reason = item.Text("State/Reason"),
                    .internal = item.Text("Scheme") == "internal",
                    .groups = ReadSet(item, "SecurityGroups")};
  for (const Xml& zone : item.Items("AvailabilityZones")) {
    const std::vector<Xml> addresses = zone.Items("LoadBalancerAddresses");
    const Xml address = addresses.empty() ? Xml() : addresses[0];
    balancer.subnets.push_back(
        {zone.Text("SubnetId"), address.Text("AllocationId"), address.Text("PrivateIPv4Address")});
  }
  return balancer;
}

Listener ReadListener(const Xml& item) {
  const std::vector<std::string> certificates = item.Texts("Certificates", "CertificateArn");
  Listener listener{.arn = item.Text("ListenerArn"),
                    .settings = {.port = item.Integer("Port").value_or(0),
                                 .protocol = item.Text("Protocol"),
                                 .certificate = certificates.empty() ? "" : certificates[0],
                                 .ssl_policy = item.Text("SslPolicy")}};
  for (const Xml& action : item.Items("DefaultActions")) {
    // A single group is reported in both places.
    std::vector<std::string> arns = action.Texts("ForwardConfig/TargetGroups", "TargetGroupArn");
    arns.push_back(action.Text("TargetGroupArn"));
    for (const std::string& arn : arns) {
      if (arn.empty() || absl::c_linear_search(listener.target_groups, arn)) continue;
      listener.target_groups.push_back(arn);
    }
  }
  return listener;
}

// The ARN ends in "loadbalancer/TYPE/NAME/ID".
std::string BalancerNameIn(const std::string& arn) {
  const std::vector<std::string> parts = absl::StrSplit(arn, '/');
  return parts.size() < 2 ? arn : parts[parts.size() - 2];
}

TargetGroup ReadTargetGroup(const Xml& item) {
  const auto number = [&](absl::string_view path) { return item.Integer(path).value_or(0); };
  TargetGroup group{.name = item.Text("TargetGroupName"),
                    .arn = item.Text("TargetGroupArn"),
                    .vpc_id = item.Text("VpcId"),
                    .key = {.port = number("Port"),
                            .protocol = item.Text("Protocol"),
                            .target_type = item.Text("TargetType"),
                            .health_protocol = item.Text("HealthCheckProtocol"),
                            .health_interval = number("HealthCheckIntervalSeconds")},
                    // "traffic-port" reads as zero.
                    .health = {.port = number("HealthCheckPort"),
                               .timeout = number("HealthCheckTimeoutSeconds"),
                               .healthy_threshold = number("HealthyThresholdCount"),
                               .unhealthy_threshold = number("UnhealthyThresholdCount")}};
  if (absl::StartsWith(group.key.health_protocol, "HTTP")) {
    group.health.path = item.Text("HealthCheckPath");
  }
  for (const std::string& arn : item.Texts("LoadBalancerArns")) {
    group.balancers.insert(BalancerNameIn(arn));
  }
  return group;
}

}  // namespace

absl::StatusOr<std::optional<Balancer>> Api::Find(const Context& context,
                                                  const std::string& name) const {
  const absl::StatusOr<Xml> reply =
      client_.Read(context, "DescribeLoadBalancers", Params().Set("Names.member.1", name));
  if (HasCode(reply.status(), {"LoadBalancerNotFound"})) return std::nullopt;
  HAWSER_RETURN_IF_ERROR(reply.status());
  for (const Xml& item : reply->Items("LoadBalancers")) {
    if (item.Text("LoadBalancerName") == name) return ReadBalancer(item);
  }
  return absl::UnavailableError("the reply to DescribeLoadBalancers lacks " + name);
}

absl::StatusOr<std::vector<Balancer>> Api::List(const Context& context) const {
  std::vector<Balancer> balancers;
  HAWSER_RETURN_IF_ERROR(client_.List(
      context, "DescribeLoadBalancers", Params().Set("PageSize", kPageSize), "LoadBalancers",
      [&](const Xml& item) { balancers.push_back(ReadBalancer(item)); }));
  return balancers;
}

absl::StatusOr<StringMap> Api::Attributes(const Context& context, const Arn& balancer) const {
  HAWSER_ASSIGN_OR_RETURN(const Xml reply, client_.Read(context, "DescribeLoadBalancerAttributes",
                                                        Params().Set("LoadBalancerArn", balancer)));
  return ReadKeysAndValues(reply, "Attributes");
}

absl::StatusOr<std::vector<Listener>> Api::Listeners(const Context& context,
                                                     const Arn& balancer) const {
  std::vector<Listener> listeners;
  HAWSER_RETURN_IF_ERROR(
      client_.List(context, "DescribeListeners",
                   Params().Set("LoadBalancerArn", balancer).Set("PageSize", kPageSize),
                   "Listeners", [&](const Xml& item) { listeners.push_back(ReadListener(item)); }));
  return listeners;
}

absl::StatusOr<std::vector<TargetGroup>> Api::AllTargetGroups(const Context& context) const {
  std::vector<TargetGroup> groups;
  HAWSER_RETURN_IF_ERROR(client_.List(
      context, "DescribeTargetGroups", Params().Set("PageSize", kPageSize), "TargetGroups",
      [&](const Xml& item) { groups.push_back(ReadTargetGroup(item)); }));
  return groups;
}

absl::StatusOr<std::vector<TargetGroup>> Api::TargetGroups(const Context& context,
                                                           const StringSet& arns) const {
  std::vector<TargetGroup> groups;
  for (const std::vector<Arn>& some : cloud::Chunks(arns, kArnsPerCall)) {
    HAWSER_RETURN_IF_ERROR(client_.List(
        context, "DescribeTargetGroups", Params().SetMembers("TargetGroupArns", some),
        "TargetGroups", [&](const Xml& item) { groups.push_back(ReadTargetGroup(item)); }));
  }
  return groups;
}

absl::StatusOr<StringMap> Api::TargetGroupAttributes(const Context& context,
                                                     const Arn& group) const {
  HAWSER_ASSIGN_OR_RETURN(const Xml reply, client_.Read(context, "DescribeTargetGroupAttributes",
                                                        Params().Set("TargetGroupArn", group)));
  return ReadKeysAndValues(reply, "Attributes");
}

absl::StatusOr<Targets> Api::TargetsOf(const Context& context, const Arn& group) const {
  HAWSER_ASSIGN_OR_RETURN(const Xml reply, client_.Read(context, "DescribeTargetHealth",
                                                        Params().Set("TargetGroupArn", group)));
  Targets targets;
  for (const Xml& item : reply.Items("TargetHealthDescriptions")) {
    if (item.Text("TargetHealth/Reason") == "Target.DeregistrationInProgress") continue;
    targets.insert({item.Text("Target/Id"), item.Integer("Target/Port").value_or(0)});
  }
  return targets;
}

absl::StatusOr<std::map<std::string, StringMap>> Api::Tags(const Context& context,
                                                           const StringSet& arns) const {
  std::map<Arn, StringMap> tags;
  for (const std::vector<Arn>& some : cloud::Chunks(arns, kArnsPerCall)) {
    HAWSER_ASSIGN_OR_RETURN(
        const Xml reply,
        client_.Read(context, "DescribeTags", Params().SetMembers("ResourceArns", some)));
    for (const Xml& item : reply.Items("TagDescriptions")) {
      tags[item.Text("ResourceArn")] = ReadKeysAndValues(item, "Tags");
    }
  }
  return tags;
}

}  // namespace hawser::aws::lb::v2
