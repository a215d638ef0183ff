#include "plugins/aws/load_balancers/network/subnets.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/text.h"

namespace hawser::aws::lb {
namespace {

bool BelongsToAnotherCluster(const Subnet& subnet) {
  return !subnet.in_cluster &&
         std::any_of(subnet.tags.begin(), subnet.tags.end(), [](const auto& tag) {
           return absl::StartsWith(tag.first, "kubernetes.io/cluster/");
         });
}

std::vector<const Subnet*> CandidateSubnets(const Topology& topology) {
  std::vector<const Subnet*> candidates;
  for (const Subnet& subnet : topology.subnets) {
    if (!BelongsToAnotherCluster(subnet)) candidates.push_back(&subnet);
  }
  const Subnet* fallback = FindSubnet(topology.subnets, topology.fallback_subnet);
  if (candidates.empty() && fallback != nullptr) candidates.push_back(fallback);
  return candidates;
}

bool IsPublic(const Subnet& subnet, const std::vector<RouteTable>& tables) {
  bool main_is_public = false;
  for (const RouteTable& table : tables) {
    if (table.subnets.contains(subnet.id)) return table.reaches_internet_gateway;
    if (table.main) main_is_public = table.reaches_internet_gateway;
  }
  return main_is_public;
}

bool SubnetMatches(const Subnet& subnet, const std::string& entry) {
  if (absl::StartsWith(entry, "subnet-")) return subnet.id == entry;
  const auto name = subnet.tags.find("Name");
  return name != subnet.tags.end() && name->second == entry;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> DiscoverSubnets(const Topology& topology, bool internal) {
  const std::string role = internal ? "kubernetes.io/role/internal-elb" : "kubernetes.io/role/elb";
  const auto rank = [&](const Subnet* subnet) {
    return std::tuple(!subnet->tags.contains(role), !subnet->in_cluster, subnet->id);
  };
  std::map<std::string, const Subnet*> by_zone;
  for (const Subnet* subnet : CandidateSubnets(topology)) {
    if (subnet->cidr.empty() || topology.special_zones.contains(subnet->zone)) continue;
    if (!internal && !IsPublic(*subnet, topology.route_tables)) continue;
    const Subnet*& best = by_zone[subnet->zone];
    if (best == nullptr || rank(subnet) < rank(best)) best = subnet;
  }
  if (by_zone.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("found no suitable subnet: the VPC needs one",
                     internal ? "" : " with a route to an internet gateway and",
                     " with this cluster's tag or no cluster's; or name some in the annotation "
                     "service.beta.kubernetes.io/aws-load-balancer-subnets"));
  }
  std::vector<std::string> ids;
  ids.reserve(by_zone.size());
  for (const auto& [zone, subnet] : by_zone) ids.push_back(subnet->id);
  return ids;
}

absl::StatusOr<std::vector<std::string>> ResolveSubnets(const std::vector<Subnet>& subnets,
                                                        const std::vector<std::string>& entries) {
  std::vector<std::string> ids;
  for (const std::string& entry : entries) {
    std::vector<std::string> matches;
    for (const Subnet& subnet : subnets) {
      if (SubnetMatches(subnet, entry)) matches.push_back(subnet.id);
    }
    if (matches.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("the VPC has no subnet ", QuotedExcerpt(entry)));
    }
    if (matches.size() > 1) {
      return absl::InvalidArgumentError(absl::StrCat(
          "several subnets are named ", QuotedExcerpt(entry), ": ", absl::StrJoin(matches, ", ")));
    }
    if (std::find(ids.begin(), ids.end(), matches[0]) != ids.end()) {
      return absl::InvalidArgumentError(absl::StrCat(matches[0], " is named twice"));
    }
    ids.push_back(matches[0]);
  }
  return ids;
}

const Subnet* FindSubnet(const std::vector<Subnet>& subnets, const std::string& id) {
  const auto found = std::find_if(subnets.begin(), subnets.end(),
                                  [&](const Subnet& subnet) { return subnet.id == id; });
  return found == subnets.end() ? nullptr : &*found;
}

}  // namespace hawser::aws::lb
