#include "plugins/aws/load_balancers/api/ec2_api.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "plugins/aws/api/instances.h"

namespace hawser::aws::lb {
namespace {

// One sort of a rule's source: its list and field in a reply, and in a request.
struct SourceForm {
  const char* reply_list;
  const char* reply_field;
  const char* request_field;
};
constexpr SourceForm kGroupSource = {"groups", "groupId", "Groups.1.GroupId"};
constexpr SourceForm kIpv4Source = {"ipRanges", "cidrIp", "IpRanges.1.CidrIp"};
constexpr SourceForm kIpv6Source = {"ipv6Ranges", "cidrIpv6", "Ipv6Ranges.1.CidrIpv6"};
constexpr SourceForm kListSource = {"prefixListIds", "prefixListId",
                                    "PrefixListIds.1.PrefixListId"};

absl::string_view RequestFieldOf(const std::string& source) {
  if (absl::StartsWith(source, "sg-")) return kGroupSource.request_field;
  if (absl::StartsWith(source, "pl-")) return kListSource.request_field;
  return absl::StrContains(source, ':') ? kIpv6Source.request_field : kIpv4Source.request_field;
}

// For any other protocol EC2 opens every port, whatever it is told.
bool HasPorts(const std::string& protocol) {
  return protocol == "tcp" || protocol == "udp" || protocol == "icmp" || protocol == "icmpv6";
}

Rules ReadRules(const Xml& group) {
  Rules rules;
  for (const Xml& item : group.Items("ipPermissions")) {
    Permission permission{.protocol = item.Text("ipProtocol")};
    if (HasPorts(permission.protocol)) {
      permission.from_port = item.Integer("fromPort").value_or(-1);
      permission.to_port = item.Integer("toPort").value_or(-1);
    }
    for (const SourceForm& form : {kGroupSource, kIpv4Source, kIpv6Source, kListSource}) {
      for (const Xml& source : item.Items(form.reply_list)) {
        permission.source = source.Text(form.reply_field);
        rules.emplace(permission, source.Text("description"));
      }
    }
  }
  return rules;
}

Params RuleParams(const std::string& group_id, const Rules& rules, bool with_descriptions) {
  Params params;
  params.Set("GroupId", group_id);
  int index = 0;
  for (const auto& [permission, description] : rules) {
    const std::string item = absl::StrCat("IpPermissions.", ++index, ".");
    params.Set(item + "IpProtocol", permission.protocol);
    if (HasPorts(permission.protocol)) {
      params.Set(item + "FromPort", permission.from_port).Set(item + "ToPort", permission.to_port);
    }
    const std::string source = absl::StrCat(item, RequestFieldOf(permission.source));
    params.Set(source, permission.source);
    if (with_descriptions) {
      params.SetUnlessEmpty(source.substr(0, source.rfind('.')) + ".Description", description);
    }
  }
  return params;
}

Params& SetEc2Tags(Params& params, absl::string_view list, const StringMap& tags) {
  int index = 0;
  for (const auto& [key, value] : tags) {
    const std::string item = absl::StrCat(list, ".", ++index);
    params.Set(item + ".Key", key).Set(item + ".Value", value);
  }
  return params;
}

Interface ToInterface(const NetworkInterface& from) {
  Interface interface{.addresses = {from.private_addresses.begin(), from.private_addresses.end()},
                      .groups = {from.security_group_ids.begin(), from.security_group_ids.end()}};
  for (const std::string& text : from.ipv4_prefixes) {
    if (const auto prefix = Cidr::Parse(text); prefix.ok()) interface.prefixes.push_back(*prefix);
  }
  return interface;
}

}  // namespace

Params Ec2Api::InVpc(int page_size) const {
  return Params().Filter("vpc-id", cluster_.vpc_id).Set("MaxResults", page_size);
}

absl::StatusOr<std::vector<Subnet>> Ec2Api::Subnets(const Context& context) const {
  std::vector<Subnet> subnets;
  HAWSER_RETURN_IF_ERROR(
      cluster_.ec2.List(context, "DescribeSubnets", InVpc(1000), "subnetSet", [&](const Xml& item) {
        const StringMap tags = ReadTagSet(item);
        subnets.push_back({item.Text("subnetId"), item.Text("availabilityZone"),
                           item.Text("cidrBlock"), tags, cluster_.tags.InCluster(tags)});
      }));
  // Taken at its word, this would put every Pod outside the VPC and close the health checks' rules.
  if (subnets.empty()) {
    return absl::UnavailableError(absl::StrCat("EC2 lists no subnet in ", cluster_.vpc_id));
  }
  return subnets;
}

absl::StatusOr<std::vector<RouteTable>> Ec2Api::RouteTables(const Context& context) const {
  std::vector<RouteTable> tables;
  const auto read = [&](const Xml& item) {
    RouteTable& table = tables.emplace_back();
    for (const Xml& association : item.Items("associationSet")) {
      table.main |= association.Bool("main").value_or(false);
      table.subnets.insert(association.Text("subnetId"));
    }
    table.reaches_internet_gateway =
        absl::c_any_of(item.Texts("routeSet", "gatewayId"),
                       [](const std::string& id) { return absl::StartsWith(id, "igw"); });
  };
  HAWSER_RETURN_IF_ERROR(
      cluster_.ec2.List(context, "DescribeRouteTables", InVpc(100), "routeTableSet", read));
  return tables;
}

absl::StatusOr<StringSet> Ec2Api::SpecialZones(const Context& context) const {
  StringSet zones;
  const auto read = [&](const Xml& item) {
    const std::string type = item.Text("zoneType");
    if (!type.empty() && type != "availability-zone") zones.insert(item.Text("zoneName"));
  };
  HAWSER_RETURN_IF_ERROR(
      cluster_.ec2.List(context, "DescribeAvailabilityZones", {}, "availabilityZoneInfo", read));
  return zones;
}

absl::StatusOr<Machines> Ec2Api::MachinesById(const Context& context, const StringSet& ids) const {
  HAWSER_ASSIGN_OR_RETURN(const Instances instances,
                          DescribeInstancesById(cluster_.ec2, context, ids));
  Machines machines;
  for (const auto& [id, instance] : instances) {
    Machine& machine = machines[id];
    machine.running = instance.state == "running";
    machine.in_cluster = cluster_.tags.InCluster(instance.tags);
    machine.groups = {instance.security_group_ids.begin(), instance.security_group_ids.end()};
    for (const NetworkInterface& each : instance.interfaces) {
      machine.interfaces.push_back(ToInterface(each));
    }
  }
  return machines;
}

absl::StatusOr<std::vector<Interface>> Ec2Api::InterfacesHolding(const Context& context,
                                                                 const StringSet& addresses) const {
  HAWSER_ASSIGN_OR_RETURN(const auto found, DescribeNetworkInterfaces(cluster_.ec2, context,
                                                                      cluster_.vpc_id, addresses));
  std::vector<Interface> interfaces;
  interfaces.reserve(found.size());
  for (const NetworkInterface& each : found) interfaces.push_back(ToInterface(each));
  return interfaces;
}

absl::StatusOr<bool> Ec2Api::AnyInstanceHas(const Context& context,
                                            const std::string& group_id) const {
  HAWSER_ASSIGN_OR_RETURN(
      const Instances instances,
      DescribeInstances(cluster_.ec2, context, "instance.group-id", {group_id}));
  return absl::c_any_of(instances, [](const auto& it) { return it.second.state != "terminated"; });
}

absl::StatusOr<SecurityGroups> Ec2Api::ListGroups(const Context& context,
                                                  const Params& params) const {
  SecurityGroups groups;
  const auto read = [&](const Xml& item) {
    const std::string id = item.Text("groupId");
    const StringMap tags = ReadTagSet(item);
    groups[id] = {.id = id,
                  .name = item.Text("groupName"),
                  .tags = tags,
                  .in_cluster = cluster_.tags.InCluster(tags),
                  .owned = IsOwned(tags),
                  .rules = ReadRules(item)};
  };
  HAWSER_RETURN_IF_ERROR(
      cluster_.ec2.List(context, "DescribeSecurityGroups", params, "securityGroupInfo", read));
  return groups;
}

absl::StatusOr<SecurityGroups> Ec2Api::Groups(const Context& context) const {
  HAWSER_ASSIGN_OR_RETURN(SecurityGroups groups, ListGroups(context, InVpc(1000)));
  // Every VPC has a default group, which cannot be deleted.
  if (groups.empty()) {
    return absl::UnavailableError(absl::StrCat("EC2 lists no security group in ", cluster_.vpc_id));
  }
  return groups;
}

absl::StatusOr<std::optional<SecurityGroup>> Ec2Api::FindGroup(const Context& context,
                                                               const std::string& id) const {
  HAWSER_ASSIGN_OR_RETURN(SecurityGroups groups,
                          ListGroups(context, Params().Filter("group-id", id)));
  const auto found = groups.find(id);
  if (found == groups.end()) return std::nullopt;
  return std::move(found->second);
}

absl::StatusOr<std::string> Ec2Api::CreateGroup(const Context& context, const std::string& name,
                                                const std::string& description,
                                                const StringMap& tags) const {
  Params params;
  params.Set("GroupName", name)
      .Set("GroupDescription", description)
      .Set("VpcId", cluster_.vpc_id)
      .Set("TagSpecification.1.ResourceType", "security-group");
  HAWSER_ASSIGN_OR_RETURN(const Xml reply,
                          cluster_.ec2.Write(context, "CreateSecurityGroup",
                                             SetEc2Tags(params, "TagSpecification.1.Tag", tags)));
  std::string id = reply.Text("groupId");
  if (id.empty()) return absl::UnavailableError("the reply to CreateSecurityGroup has no id");
  return id;
}

absl::Status Ec2Api::DeleteGroup(const Context& context, const std::string& id) const {
  return cluster_.ec2.Write(context, "DeleteSecurityGroup", Params().Set("GroupId", id)).status();
}

absl::Status Ec2Api::AddTags(const Context& context, const std::string& id,
                             const StringMap& tags) const {
  Params params;
  SetEc2Tags(params.Set("ResourceId.1", id), "Tag", tags);
  return cluster_.ec2.Write(context, "CreateTags", params, cloud::Effect::kIdempotentWrite)
      .status();
}

absl::Status Ec2Api::Authorize(const Context& context, const std::string& id,
                               const Rules& rules) const {
  const Params params = RuleParams(id, rules, /*with_descriptions=*/true);
  return cluster_.ec2.Write(context, "AuthorizeSecurityGroupIngress", params).status();
}

absl::Status Ec2Api::Revoke(const Context& context, const std::string& id,
                            const Rules& rules) const {
  const Params params = RuleParams(id, rules, /*with_descriptions=*/false);
  return cluster_.ec2.Write(context, "RevokeSecurityGroupIngress", params).status();
}

}  // namespace hawser::aws::lb
