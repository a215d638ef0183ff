#include "host/controllers/node/addresses.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "hawser/base/ip.h"
#include "hawser/base/status.h"
#include "host/kube/model/names.h"

namespace hawser::host {
namespace {

using Addresses = std::vector<kube::NodeAddress>;

bool IsHostname(const kube::NodeAddress& address) { return address.type == "Hostname"; }

absl::StatusOr<std::vector<IpAddress>> ParseProvidedIps(const std::string& value) {
  const auto invalid = [&value](absl::string_view why) {
    return absl::InvalidArgumentError(absl::StrCat("the annotation ", kube::kProvidedNodeIp, "=\"",
                                                   value.substr(0, 200), "\" ", why));
  };
  std::vector<IpAddress> ips;
  for (const absl::string_view part : absl::StrSplit(value, ',')) {
    const absl::StatusOr<IpAddress> ip = IpAddress::Parse(part);
    if (!ip.ok() || ips.size() == 2) return invalid("must be one IP, or two joined by a comma");
    ips.push_back(*ip);
  }
  if (ips.size() == 2 && ips[0].is_v4() == ips[1].is_v4()) {
    return invalid("must have one IPv4 and one IPv6 address");
  }
  if (ips.size() == 2 && (ips[0].is_unspecified() || ips[1].is_unspecified())) {
    return invalid("may not pair an unspecified address");
  }
  return ips;
}

absl::Status NotListed(const IpAddress& ip, const Addresses& addresses) {
  const std::string listed =
      absl::StrJoin(addresses, ", ", [](std::string* out, const kube::NodeAddress& address) {
        absl::StrAppend(out, address.type, " ", address.address);
      });
  return absl::FailedPreconditionError(
      absl::StrCat("the annotation ", kube::kProvidedNodeIp, " names ", ip.ToString(),
                   ", which is not among the cloud's addresses [", listed, "]"));
}

// The matches for each provided IP, then the addresses of every type that had no match.
absl::StatusOr<Addresses> KeepProvided(const std::string& annotation, const Addresses& addresses) {
  HAWSER_ASSIGN_OR_RETURN(const std::vector<IpAddress> ips, ParseProvidedIps(annotation));
  Addresses kept;
  std::set<std::string> matched_types;
  for (const IpAddress& ip : ips) {
    const size_t before = kept.size();
    for (const kube::NodeAddress& address : addresses) {
      const absl::StatusOr<IpAddress> parsed = IpAddress::Parse(address.address);
      if (!parsed.ok() || *parsed != ip) continue;
      kept.push_back(address);
      matched_types.insert(address.type);
    }
    if (kept.size() == before) return NotListed(ip, addresses);
  }
  for (const kube::NodeAddress& address : addresses) {
    if (!matched_types.contains(address.type)) kept.push_back(address);
  }
  return kept;
}

}  // namespace

absl::StatusOr<Addresses> WantedAddresses(const kube::Node& node, Addresses from_cloud) {
  if (from_cloud.empty() && !node.provided_node_ip.has_value()) return node.addresses;
  if (!from_cloud.empty() && std::none_of(from_cloud.begin(), from_cloud.end(), IsHostname)) {
    std::copy_if(node.addresses.begin(), node.addresses.end(), std::back_inserter(from_cloud),
                 IsHostname);
  }
  if (!node.provided_node_ip.has_value()) return from_cloud;
  return KeepProvided(*node.provided_node_ip, from_cloud);
}

}  // namespace hawser::host
