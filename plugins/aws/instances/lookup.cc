#include "plugins/aws/instances/lookup.h"

#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

#include "hawser/base/text.h"
#include "hawser/cloud/text.h"

namespace hawser::aws {
namespace {

// The matches that wait for each id, name or address.
using Wanted = std::multimap<std::string, Match*>;

std::set<std::string> KeysOf(const Wanted& wanted) {
  std::set<std::string> keys;
  for (const auto& [key, match] : wanted) keys.insert(key);
  return keys;
}

void FailAll(const Wanted& wanted, const absl::Status& status) {
  for (const auto& [key, match] : wanted) match->status = status;
}

// Of "fargate-10.0.0.1" or "fargate-ip-10-0-0-1.ec2.internal".
absl::StatusOr<std::string> FargateAddress(absl::string_view id) {
  absl::string_view rest = absl::StripPrefix(id, "fargate-");
  const std::string text = absl::ConsumePrefix(&rest, "ip-")
                               ? absl::StrReplaceAll(rest.substr(0, rest.find('.')), {{"-", "."}})
                               : std::string(rest);
  if (std::string address = cloud::AsIpv4(text); !address.empty()) return address;
  return absl::InvalidArgumentError(absl::StrCat(QuotedExcerpt(id), " holds no IPv4 address"));
}

// Empty if the Node must be found by its DNS name.
absl::StatusOr<std::string> IdOfNode(const pb::Node& node) {
  if (!node.provider_id().empty()) return InstanceIdOf(node.provider_id());
  if (IsFargateId(node.name())) return node.name();
  return InstanceIdOf(node.name().substr(0, node.name().find('.'))).value_or("");
}

void MatchIds(const Cluster& cluster, const sdk::CallContext& context, const Wanted& wanted) {
  const absl::StatusOr<Instances> found =
      DescribeInstancesById(cluster.ec2, context, KeysOf(wanted));
  if (!found.ok()) return FailAll(wanted, found.status());
  for (const auto& [id, match] : wanted) {
    if (found->contains(id)) match->instance = found->at(id);
  }
}

void MatchNames(const Cluster& cluster, const sdk::CallContext& context, const Wanted& wanted) {
  const absl::StatusOr<Instances> found =
      DescribeInstances(cluster.ec2, context, "private-dns-name", KeysOf(wanted));
  if (!found.ok()) return FailAll(wanted, found.status());
  for (const auto& [id, instance] : *found) {
    const auto waiting = wanted.find(instance.private_dns_name);
    if (waiting == wanted.end() || instance.state == "terminated") continue;
    Match& match = *waiting->second;
    // Other VPCs of the account may use the same addresses, and so the same names.
    if (!cluster.tags.InCluster(instance.tags)) {
      if (instance.vpc_id == cluster.vpc_id) match.untagged_instance = id;
    } else if (match.instance.has_value()) {
      match.status = absl::FailedPreconditionError(absl::StrCat(
          "the instances ", match.instance->id, " and ", id, " both have the Node's name"));
    } else {
      match.instance = instance;
    }
  }
}

void MatchAddresses(const Cluster& cluster, const sdk::CallContext& context, const Wanted& wanted) {
  const absl::StatusOr<std::vector<NetworkInterface>> found =
      DescribeNetworkInterfaces(cluster.ec2, context, cluster.vpc_id, KeysOf(wanted));
  if (!found.ok()) return FailAll(wanted, found.status());
  for (const NetworkInterface& eni : *found) {
    if (!eni.in_use || eni.private_addresses.empty()) continue;
    const auto [first, last] = wanted.equal_range(eni.private_addresses.front());
    for (auto each = first; each != last; ++each) each->second->fargate = eni;
  }
}

}  // namespace

std::vector<Match> MatchNodes(const Cluster& cluster, const sdk::CallContext& context,
                              const google::protobuf::RepeatedPtrField<pb::Node>& nodes) {
  std::vector<Match> matches(nodes.size());
  Wanted by_id;
  Wanted by_name;
  Wanted by_address;
  for (int i = 0; i < nodes.size(); ++i) {
    Match& match = matches[i];
    const absl::StatusOr<std::string> id = IdOfNode(nodes[i]);
    if (!id.ok()) {
      match.foreign = !absl::StartsWith(nodes[i].provider_id(), "aws:");
      if (!match.foreign) match.status = id.status();
    } else if (id->empty()) {
      by_name.emplace(nodes[i].name(), &match);
    } else if (!IsFargateId(*id)) {
      by_id.emplace(*id, &match);
    } else if (const absl::StatusOr<std::string> address = FargateAddress(*id); address.ok()) {
      by_address.emplace(*address, &match);
    } else {
      match.status = address.status();
    }
  }
  MatchIds(cluster, context, by_id);
  MatchNames(cluster, context, by_name);
  MatchAddresses(cluster, context, by_address);
  return matches;
}

}  // namespace hawser::aws
