#include "plugins/aws/load_balancers/api/classic_api.h"

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

#include "hawser/base/status.h"
#include "plugins/aws/load_balancers/api/errors.h"
#include "plugins/aws/load_balancers/api/members.h"

namespace hawser::aws::lb::classic {
namespace {

Listener ReadListener(const Xml& item) {
  return {.port = item.Integer("LoadBalancerPort").value_or(0),
          .protocol = absl::AsciiStrToUpper(item.Text("Protocol")),
          .instance_port = item.Integer("InstancePort").value_or(0),
          .instance_protocol = absl::AsciiStrToUpper(item.Text("InstanceProtocol")),
          .certificate = item.Text("SSLCertificateId")};
}

Balancer ReadBalancer(const Xml& item) {
  const Xml health = item.Child("HealthCheck");
  Balancer balancer{
      .name = item.Text("LoadBalancerName"),
      .dns_name = item.Text("DNSName"),
      .internal = item.Text("Scheme") == "internal",
      .subnets = ReadSet(item, "Subnets"),
      .groups = ReadSet(item, "SecurityGroups"),
      .instances = ReadSet(item, "Instances", "InstanceId"),
      .health = {.target = health.Text("Target"),
                 .interval = health.Integer("Interval").value_or(0),
                 .timeout = health.Integer("Timeout").value_or(0),
                 .healthy_threshold = health.Integer("HealthyThreshold").value_or(0),
                 .unhealthy_threshold = health.Integer("UnhealthyThreshold").value_or(0)},
      .policies = ReadSet(item, "Policies/OtherPolicies")};
  for (const Xml& each : item.Items("ListenerDescriptions")) {
    const Listener listener = ReadListener(each.Child("Listener"));
    balancer.listeners[listener.port] = listener;
    balancer.listener_policies[listener.port] = ReadSet(each, "PolicyNames");
  }
  for (const Xml& each : item.Items("BackendServerDescriptions")) {
    balancer.backend_policies[each.Integer("InstancePort").value_or(0)] =
        ReadSet(each, "PolicyNames");
  }
  return balancer;
}

// Fills in the parameters of an operation, and names its action.
class Encoder {
 public:
  struct Action {
    const char* name;
    cloud::Effect effect = cloud::Effect::kIdempotentWrite;
  };

  Encoder(const std::string& name, Params& params) : name_(name), params_(params) {}

  Action operator()(const Create& create) {
    Named().SetMembers("Subnets", create.subnets).SetMembers("SecurityGroups", create.groups);
    if (create.internal) params_.Set("Scheme", "internal");
    SetListeners(create.listeners);
    SetKeysAndValues(params_, "Tags", create.tags);
    return {"CreateLoadBalancer", cloud::Effect::kWrite};
  }
  Action operator()(const Delete& /*remove*/) {
    Named();
    return {"DeleteLoadBalancer"};
  }
  Action operator()(const AttachSubnets& attach) {
    Named().SetMembers("Subnets", attach.subnets);
    return {"AttachLoadBalancerToSubnets", cloud::Effect::kWrite};
  }
  Action operator()(const DetachSubnets& detach) {
    Named().SetMembers("Subnets", detach.subnets);
    return {"DetachLoadBalancerFromSubnets", cloud::Effect::kWrite};
  }
  Action operator()(const SetGroups& set) {
    Named().SetMembers("SecurityGroups", set.groups);
    return {"ApplySecurityGroupsToLoadBalancer"};
  }
  Action operator()(const CreateListener& create) {
    Named();
    SetListeners({create.listener});
    return {"CreateLoadBalancerListeners"};
  }
  Action operator()(const DeleteListener& remove) {
    Named().Set("LoadBalancerPorts.member.1", remove.port);
    return {"DeleteLoadBalancerListeners"};
  }
  Action operator()(const SetCertificate& set) {
    Named().Set("LoadBalancerPort", set.port).Set("SSLCertificateId", set.certificate);
    return {"SetLoadBalancerListenerSSLCertificate"};
  }
  Action operator()(const CreatePolicy& create) {
    Named()
        .Set("PolicyName", create.name)
        .Set("PolicyTypeName", create.type)
        .Set("PolicyAttributes.member.1.AttributeName", create.attribute)
        .Set("PolicyAttributes.member.1.AttributeValue", create.value);
    return {"CreateLoadBalancerPolicy", cloud::Effect::kWrite};
  }
  Action operator()(const SetListenerPolicies& set) {
    Named().Set("LoadBalancerPort", set.port).SetMembers("PolicyNames", set.policies);
    return {"SetLoadBalancerPoliciesOfListener"};
  }
  Action operator()(const SetBackendPolicies& set) {
    Named().Set("InstancePort", set.instance_port).SetMembers("PolicyNames", set.policies);
    return {"SetLoadBalancerPoliciesForBackendServer"};
  }
  Action operator()(const SetAttributes& set) {
    Named();
    for (const auto& [path, value] : set.attributes) {
      params_.Set("LoadBalancerAttributes." + path, value);
    }
    return {"ModifyLoadBalancerAttributes"};
  }
  Action operator()(const SetHealthCheck& set) {
    Named()
        .Set("HealthCheck.Target", set.health.target)
        .Set("HealthCheck.Interval", set.health.interval)
        .Set("HealthCheck.Timeout", set.health.timeout)
        .Set("HealthCheck.HealthyThreshold", set.health.healthy_threshold)
        .Set("HealthCheck.UnhealthyThreshold", set.health.unhealthy_threshold);
    return {"ConfigureHealthCheck"};
  }
  Action operator()(const AddTags& add) {
    SetKeysAndValues(params_.Set("LoadBalancerNames.member.1", name_), "Tags", add.tags);
    return {"AddTags"};
  }
  Action operator()(const RemoveTags& remove) {
    SetFieldOfMembers(params_.Set("LoadBalancerNames.member.1", name_), "Tags", "Key", remove.keys);
    return {"RemoveTags"};
  }
  Action operator()(const Register& add) {
    SetFieldOfMembers(Named(), "Instances", "InstanceId", add.instances);
    return {"RegisterInstancesWithLoadBalancer"};
  }
  Action operator()(const Deregister& remove) {
    SetFieldOfMembers(Named(), "Instances", "InstanceId", remove.instances);
    return {"DeregisterInstancesFromLoadBalancer", cloud::Effect::kWrite};
  }

 private:
  Params& Named() { return params_.Set("LoadBalancerName", name_); }

  void SetListeners(const std::vector<Listener>& listeners) {
    int index = 0;
    for (const Listener& listener : listeners) {
      const std::string member = absl::StrCat("Listeners.member.", ++index, ".");
      params_.Set(member + "LoadBalancerPort", listener.port)
          .Set(member + "Protocol", listener.protocol)
          .Set(member + "InstancePort", listener.instance_port)
          .Set(member + "InstanceProtocol", listener.instance_protocol)
          .SetUnlessEmpty(member + "SSLCertificateId", listener.certificate);
    }
  }

  const std::string& name_;
  Params& params_;
};

}  // namespace

absl::StatusOr<std::optional<Balancer>> Api::Find(const Context& context,
                                                  const std::string& name) const {
  const absl::StatusOr<Xml> reply = client_.Read(context, "DescribeLoadBalancers",
                                                 Params().Set("LoadBalancerNames.member.1", name));
  if (HasCode(reply.status(), {"LoadBalancerNotFound"})) return std::nullopt;
  HAWSER_RETURN_IF_ERROR(reply.status());
  for (const Xml& item : reply->Items("LoadBalancerDescriptions")) {
    if (item.Text("LoadBalancerName") == name) return ReadBalancer(item);
  }
  return absl::UnavailableError("the reply to DescribeLoadBalancers lacks " + name);
}

absl::StatusOr<std::vector<Balancer>> Api::List(const Context& context) const {
  std::vector<Balancer> balancers;
  HAWSER_RETURN_IF_ERROR(client_.List(
      context, "DescribeLoadBalancers", Params().Set("PageSize", kPageSize),
      "LoadBalancerDescriptions", [&](const Xml& it) { balancers.push_back(ReadBalancer(it)); }));
  return balancers;
}

absl::StatusOr<StringMap> Api::Attributes(const Context& context, const std::string& name) const {
  HAWSER_ASSIGN_OR_RETURN(const Xml reply, client_.Read(context, "DescribeLoadBalancerAttributes",
                                                        Params().Set("LoadBalancerName", name)));
  StringMap attributes = DefaultAttributes();
  for (const char* path :
       {kAccessLogEnabled, kAccessLogBucket, kAccessLogPrefix, kAccessLogInterval, kDrainingEnabled,
        kDrainingTimeout, kIdleTimeout, kCrossZoneEnabled}) {
    const Xml value =
        reply.Child("LoadBalancerAttributes").Child(absl::StrReplaceAll(path, {{".", "/"}}));
    if (value.exists()) attributes[path] = value.Text();
  }
  return attributes;
}

absl::StatusOr<StringMap> Api::Tags(const Context& context, const std::string& name) const {
  HAWSER_ASSIGN_OR_RETURN(
      const Xml reply,
      client_.Read(context, "DescribeTags", Params().Set("LoadBalancerNames.member.1", name)));
  const std::vector<Xml> items = reply.Items("TagDescriptions");
  return items.empty() ? StringMap() : ReadKeysAndValues(items[0], "Tags");
}

absl::StatusOr<std::string> Api::Send(const Context& context, const std::string& name,
                                      const Operation& operation) const {
  Params params;
  const Encoder::Action action = std::visit(Encoder(name, params), operation);
  HAWSER_ASSIGN_OR_RETURN(const Xml reply,
                          client_.Write(context, action.name, params, action.effect));
  return reply.Text("DNSName");
}

}  // namespace hawser::aws::lb::classic
