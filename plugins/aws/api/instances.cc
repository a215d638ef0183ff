#include "plugins/aws/api/instances.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/paging.h"

namespace hawser::aws {
namespace {

// EC2 takes 200 in a request, those of all its filters together.
constexpr size_t kFilterValuesPerRequest = 150;

NetworkInterface ReadInterface(const Xml& xml) {
  NetworkInterface eni = {
      .id = xml.Text("networkInterfaceId"),
      .in_use = xml.Text("status") == "in-use",
      .device_index = xml.Integer("attachment/deviceIndex"),
      .network_card_index = xml.Integer("attachment/networkCardIndex").value_or(0),
      .zone = xml.Text("availabilityZone"),
      .private_dns_name = xml.Text("privateDnsName"),
      .ipv6_addresses = xml.Texts("ipv6AddressesSet", "ipv6Address"),
      .ipv4_prefixes = xml.Texts("ipv4PrefixSet", "ipv4Prefix"),
      .security_group_ids = xml.Texts("groupSet", "groupId"),
      .source_dest_check = xml.Bool("sourceDestCheck").value_or(true)};
  const std::string primary = xml.Text("privateIpAddress");
  if (!primary.empty()) eni.private_addresses.push_back(primary);
  for (std::string& address : xml.Texts("privateIpAddressesSet", "privateIpAddress")) {
    if (!address.empty() && address != primary) eni.private_addresses.push_back(std::move(address));
  }
  return eni;
}

Instance ReadInstance(const Xml& xml) {
  Instance instance = {.id = xml.Text("instanceId"),
                       .state = xml.Text("instanceState/name"),
                       .type = xml.Text("instanceType"),
                       .zone = xml.Text("placement/availabilityZone"),
                       .vpc_id = xml.Text("vpcId"),
                       .subnet_id = xml.Text("subnetId"),
                       .private_dns_name = xml.Text("privateDnsName"),
                       .public_dns_name = xml.Text("dnsName"),
                       .public_address = xml.Text("ipAddress"),
                       .source_dest_check = xml.Bool("sourceDestCheck").value_or(true),
                       .tags = ReadTagSet(xml),
                       .security_group_ids = xml.Texts("groupSet", "groupId")};
  for (const Xml& eni : xml.Items("networkInterfaceSet")) {
    instance.interfaces.push_back(ReadInterface(eni));
  }
  std::ranges::stable_sort(instance.interfaces, {}, [](const NetworkInterface& eni) {
    return std::pair(eni.device_index.value_or(std::numeric_limits<int>::max()),
                     eni.network_card_index);
  });
  return instance;
}

}  // namespace

bool IsFargateId(absl::string_view instance_id) {
  return absl::StartsWith(instance_id, "fargate-");
}

absl::StatusOr<std::string> InstanceIdOf(absl::string_view provider_id) {
  const absl::string_view path = absl::StripSuffix(provider_id, "/");
  const absl::string_view id = path.substr(path.rfind('/') + 1);
  const bool ours = absl::StartsWith(path, "aws://") || !absl::StrContains(path, ":/");
  // A filter silently omits a malformed id, which would read as an instance that is gone.
  const bool ec2 = id.size() > 2 && absl::StartsWith(id, "i-") &&
                   id.find_first_not_of("0123456789abcdef", 2) == absl::string_view::npos;
  if (ours && (ec2 || IsFargateId(id))) return std::string(id);
  return absl::InvalidArgumentError(absl::StrCat("providerID ", QuotedExcerpt(provider_id),
                                                 " is not of the form aws:///ZONE/i-0123abcd"));
}

absl::StatusOr<Instances> DescribeInstances(const QueryClient& ec2, const sdk::CallContext& context,
                                            absl::string_view filter,
                                            const std::set<std::string>& values) {
  Instances instances;
  bool whole = true;
  // A filter, since with InstanceId.N one unknown id fails the whole request.
  for (const auto& chunk : cloud::Chunks(values, kFilterValuesPerRequest)) {
    HAWSER_RETURN_IF_ERROR(ec2.List(context, "DescribeInstances",
                                    Params().FilterAny(filter, chunk).Set("MaxResults", 1000),
                                    "reservationSet", [&](const Xml& reservation) {
                                      whole &= reservation.Child("instancesSet").exists();
                                      for (const Xml& xml : reservation.Items("instancesSet")) {
                                        instances[xml.Text("instanceId")] = ReadInstance(xml);
                                      }
                                    }));
  }
  if (!whole || instances.contains("")) {
    return absl::UnavailableError("ec2:DescribeInstances: the reply lacks an instance's id");
  }
  return instances;
}

absl::StatusOr<std::vector<NetworkInterface>> DescribeNetworkInterfaces(
    const QueryClient& ec2, const sdk::CallContext& context, absl::string_view vpc_id,
    const std::set<std::string>& addresses) {
  // An interface may hold addresses of several chunks.
  std::set<std::string> seen;
  std::vector<NetworkInterface> interfaces;
  for (const auto& chunk : cloud::Chunks(addresses, kFilterValuesPerRequest)) {
    Params params;
    params.Filter("vpc-id", vpc_id).FilterAny("addresses.private-ip-address", chunk);
    HAWSER_RETURN_IF_ERROR(ec2.List(context, "DescribeNetworkInterfaces",
                                    params.Set("MaxResults", 1000), "networkInterfaceSet",
                                    [&](const Xml& xml) {
                                      if (!seen.insert(xml.Text("networkInterfaceId")).second)
                                        return;
                                      interfaces.push_back(ReadInterface(xml));
                                    }));
  }
  return interfaces;
}

}  // namespace hawser::aws
