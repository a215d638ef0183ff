// EC2's instances and network interfaces.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/server/call_context.h"
#include "plugins/aws/api/cluster_tags.h"
#include "plugins/aws/query/query_client.h"

namespace hawser::aws {

struct NetworkInterface {
  std::string id;
  bool in_use = false;
  // Unset if it is not attached.
  std::optional<int> device_index;
  int network_card_index = 0;
  // Only from DescribeNetworkInterfaces().
  std::string zone;
  std::string private_dns_name;
  // The primary one first.
  std::vector<std::string> private_addresses;
  std::vector<std::string> ipv6_addresses;
  std::vector<std::string> ipv4_prefixes;
  std::vector<std::string> security_group_ids;
  bool source_dest_check = true;
};

struct Instance {
  std::string id;
  // "pending", "running", "stopping", "stopped", "shutting-down" or "terminated".
  std::string state;
  std::string type;
  std::string zone;
  std::string vpc_id;
  std::string subnet_id;
  std::string private_dns_name;
  std::string public_dns_name;
  std::string public_address;
  bool source_dest_check = true;
  Tags tags;
  std::vector<std::string> security_group_ids;
  // By device index, then by network card. Those that are not attached come last.
  std::vector<NetworkInterface> interfaces;
};

// By id.
using Instances = std::map<std::string, Instance>;

// The last segment of a providerID: "i-..." or "fargate-...". Any other is InvalidArgument.
absl::StatusOr<std::string> InstanceIdOf(absl::string_view provider_id);
bool IsFargateId(absl::string_view instance_id);

// The instances for which `filter` has one of `values`, in one request for each 150. Terminated
// ones are listed for about an hour.
absl::StatusOr<Instances> DescribeInstances(const QueryClient& ec2, const sdk::CallContext& context,
                                            absl::string_view filter,
                                            const std::set<std::string>& values);

// An id that EC2 does not know is left out.
inline absl::StatusOr<Instances> DescribeInstancesById(const QueryClient& ec2,
                                                       const sdk::CallContext& context,
                                                       const std::set<std::string>& ids) {
  return DescribeInstances(ec2, context, "instance-id", ids);
}

// The VPC's interfaces that hold one of these private IPv4 addresses.
absl::StatusOr<std::vector<NetworkInterface>> DescribeNetworkInterfaces(
    const QueryClient& ec2, const sdk::CallContext& context, absl::string_view vpc_id,
    const std::set<std::string>& addresses);

}  // namespace hawser::aws
