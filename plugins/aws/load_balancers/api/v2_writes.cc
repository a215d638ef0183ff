#include <string>
#include <vector>

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "plugins/aws/load_balancers/api/members.h"
#include "plugins/aws/load_balancers/api/v2_api.h"

namespace hawser::aws::lb::v2 {
namespace {

Params MappingParams(const std::vector<SubnetMapping>& mappings) {
  Params params;
  int index = 0;
  for (const SubnetMapping& mapping : mappings) {
    const std::string member = absl::StrCat("SubnetMappings.member.", ++index, ".");
    params.Set(member + "SubnetId", mapping.subnet)
        .SetUnlessEmpty(member + "AllocationId", mapping.allocation_id)
        .SetUnlessEmpty(member + "PrivateIPv4Address", mapping.private_address);
  }
  return params;
}

Params ListenerParams(const ListenerSettings& settings, const std::string& group) {
  return Params()
      .Set("Port", settings.port)
      .Set("Protocol", settings.protocol)
      .SetUnlessEmpty("Certificates.member.1.CertificateArn", settings.certificate)
      .SetUnlessEmpty("SslPolicy", settings.ssl_policy)
      .Set("DefaultActions.member.1.Type", "forward")
      .Set("DefaultActions.member.1.TargetGroupArn", group);
}

Params HealthParams(const TargetGroupKey& key, const HealthCheck& health) {
  Params params;
  params.Set("HealthCheckProtocol", key.health_protocol)
      .Set("HealthCheckPort", health.port == 0 ? "traffic-port" : absl::StrCat(health.port))
      .SetUnlessEmpty("HealthCheckPath", health.path)
      .Set("HealthCheckIntervalSeconds", key.health_interval)
      .Set("HealthyThresholdCount", health.healthy_threshold)
      .Set("UnhealthyThresholdCount", health.unhealthy_threshold);
  if (health.timeout != 0) params.Set("HealthCheckTimeoutSeconds", health.timeout);
  return params;
}

Params TargetParams(const std::string& group, const Targets& targets) {
  Params params;
  params.Set("TargetGroupArn", group);
  int index = 0;
  for (const Target& target : targets) {
    const std::string member = absl::StrCat("Targets.member.", ++index, ".");
    params.Set(member + "Id", target.id).Set(member + "Port", target.port);
  }
  return params;
}

// The one resource that a create returns.
absl::StatusOr<Xml> CreatedIn(const absl::StatusOr<Xml>& reply, absl::string_view list) {
  HAWSER_RETURN_IF_ERROR(reply.status());
  const std::vector<Xml> items = reply->Items(list);
  if (items.empty()) return absl::UnavailableError(absl::StrCat("the reply has no ", list));
  return items[0];
}

}  // namespace

absl::Status Api::Put(const Context& context, absl::string_view action,
                      const Params& params) const {
  return client_.Write(context, action, params, cloud::Effect::kIdempotentWrite).status();
}

absl::StatusOr<Balancer> Api::CreateBalancer(const Context& context, const std::string& name,
                                             const Create& create) const {
  Params params = MappingParams(create.subnets);
  SetKeysAndValues(params.Set("Name", name).Set("Type", create.type), "Tags", create.tags);
  if (create.internal) params.Set("Scheme", "internal");
  if (!create.groups.empty()) params.SetMembers("SecurityGroups", create.groups);
  HAWSER_ASSIGN_OR_RETURN(
      const Xml made,
      CreatedIn(client_.Write(context, "CreateLoadBalancer", params), "LoadBalancers"));
  return Balancer{
      .name = name, .arn = made.Text("LoadBalancerArn"), .dns_name = made.Text("DNSName")};
}

absl::Status Api::DeleteBalancer(const Context& context, const Arn& balancer) const {
  return Put(context, "DeleteLoadBalancer", Params().Set("LoadBalancerArn", balancer));
}

absl::Status Api::SetSubnetMappings(const Context& context, const Arn& balancer,
                                    const std::vector<SubnetMapping>& subnets) const {
  return Put(context, "SetSubnets", MappingParams(subnets).Set("LoadBalancerArn", balancer));
}

absl::Status Api::SetSecurityGroups(const Context& context, const Arn& balancer,
                                    const std::vector<std::string>& groups) const {
  return Put(context, "SetSecurityGroups",
             Params().Set("LoadBalancerArn", balancer).SetMembers("SecurityGroups", groups));
}

absl::Status Api::ModifyAttributes(const Context& context, const Arn& balancer,
                                   const StringMap& attributes) const {
  return Put(context, "ModifyLoadBalancerAttributes",
             SetKeysAndValues(Params().Set("LoadBalancerArn", balancer), "Attributes", attributes));
}

absl::Status Api::AddListener(const Context& context, const Arn& balancer,
                              const ListenerSettings& settings, const Arn& group,
                              const StringMap& tags) const {
  Params params = ListenerParams(settings, group);
  SetKeysAndValues(params.Set("LoadBalancerArn", balancer), "Tags", tags);
  return client_.Write(context, "CreateListener", params).status();
}

absl::Status Api::ChangeListener(const Context& context, const Arn& listener,
                                 const ListenerSettings& settings, const Arn& group) const {
  return Put(context, "ModifyListener",
             ListenerParams(settings, group).Set("ListenerArn", listener));
}

absl::Status Api::RemoveListener(const Context& context, const Arn& listener) const {
  return client_.Write(context, "DeleteListener", Params().Set("ListenerArn", listener)).status();
}

absl::StatusOr<std::string> Api::AddTargetGroup(const Context& context, const std::string& vpc_id,
                                                const CreateTargetGroup& create) const {
  Params params = HealthParams(create.key, create.health);
  params.Set("Name", create.target_group)
      .Set("VpcId", vpc_id)
      .Set("Port", create.key.port)
      .Set("Protocol", create.key.protocol)
      .Set("TargetType", create.key.target_type);
  SetKeysAndValues(params, "Tags", create.tags);
  HAWSER_ASSIGN_OR_RETURN(
      const Xml made,
      CreatedIn(client_.Write(context, "CreateTargetGroup", params), "TargetGroups"));
  return made.Text("TargetGroupArn");
}

absl::Status Api::ModifyHealthCheck(const Context& context, const Arn& group,
                                    const TargetGroupKey& key, const HealthCheck& health) const {
  return Put(context, "ModifyTargetGroup", HealthParams(key, health).Set("TargetGroupArn", group));
}

absl::Status Api::ModifyTargetGroupAttributes(const Context& context, const Arn& group,
                                              const StringMap& attributes) const {
  return Put(context, "ModifyTargetGroupAttributes",
             SetKeysAndValues(Params().Set("TargetGroupArn", group), "Attributes", attributes));
}

absl::Status Api::RemoveTargetGroup(const Context& context, const Arn& group) const {
  return Put(context, "DeleteTargetGroup", Params().Set("TargetGroupArn", group));
}

absl::Status Api::RegisterTargets(const Context& context, const Arn& group,
                                  const Targets& targets) const {
  return Put(context, "RegisterTargets", TargetParams(group, targets));
}

absl::Status Api::DeregisterTargets(const Context& context, const Arn& group,
                                    const Targets& targets) const {
  return Put(context, "DeregisterTargets", TargetParams(group, targets));
}

absl::Status Api::Tag(const Context& context, const Arn& resource, const StringMap& tags) const {
  return Put(context, "AddTags",
             SetKeysAndValues(Params().Set("ResourceArns.member.1", resource), "Tags", tags));
}

absl::Status Api::Untag(const Context& context, const Arn& resource, const StringSet& keys) const {
  return Put(context, "RemoveTags",
             Params().Set("ResourceArns.member.1", resource).SetMembers("TagKeys", keys));
}

}  // namespace hawser::aws::lb::v2
