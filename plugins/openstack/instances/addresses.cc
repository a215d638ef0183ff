#include "plugins/openstack/instances/addresses.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"

#include "hawser/cloud/node.h"

namespace hawser::openstack {
namespace {

// The index of the first range that holds the address, and the address; else after all of those.
std::pair<size_t, IpAddress> SortKey(const pb::NodeAddress& address,
                                     const std::vector<Cidr>& ranges) {
  const absl::StatusOr<IpAddress> ip = IpAddress::Parse(address.address());
  for (size_t index = 0; ip.ok() && index < ranges.size(); ++index) {
    if (ranges[index].Contains(*ip)) return {index, *ip};
  }
  return {ranges.size(), IpAddress()};
}

}  // namespace

std::vector<pb::NodeAddress> NodeAddresses(const Item& server, const Attachments& attachments,
                                           const NetworkingConfig& config) {
  std::vector<pb::NodeAddress> list;
  const auto add = [&](pb::NodeAddressType type, const std::string& text) {
    if (config.ipv6_disabled && absl::StrContains(text, ':')) return;
    cloud::AddNewAddress(list, type, text);
  };

  for (const Item& port : attachments.ports) {
    if (port["status"].Text() != "ACTIVE") continue;
    for (const JsonView ip : port["fixed_ips"].Items()) {
      add(pb::NODE_ADDRESS_TYPE_INTERNAL_IP, ip["ip_address"].Text());
    }
  }
  add(pb::NODE_ADDRESS_TYPE_EXTERNAL_IP, server["accessIPv4"].Text());
  add(pb::NODE_ADDRESS_TYPE_EXTERNAL_IP, server["accessIPv6"].Text());
  add(pb::NODE_ADDRESS_TYPE_HOSTNAME, server["metadata"]["hostname"].Text());

  // With whether each is a floating IP.
  std::map<std::string, std::vector<std::pair<std::string, bool>>> by_network;
  for (const auto& [network, entries] : server["addresses"].Members()) {
    for (const JsonView entry : entries.Items()) {
      by_network[network].emplace_back(entry["addr"].Text(),
                                       entry["OS-EXT-IPS:type"].Text() == "floating");
    }
  }
  for (const auto& [network, addresses] : attachments.subport_addresses) {
    for (const std::string& address : addresses) by_network[network].emplace_back(address, false);
  }
  for (const auto& [network, entries] : by_network) {
    const bool is_public = absl::c_linear_search(config.public_networks, network);
    const bool is_internal =
        !is_public && (config.internal_networks.empty() ||
                       absl::c_linear_search(config.internal_networks, network));
    for (const auto& entry : entries) {
      const bool floating = entry.second;
      if (!floating && !is_internal) {
        std::erase_if(list, [&](const auto& each) { return each.address() == entry.first; });
      }
      if (floating || is_public) {
        add(pb::NODE_ADDRESS_TYPE_EXTERNAL_IP, entry.first);
      } else if (is_internal) {
        add(pb::NODE_ADDRESS_TYPE_INTERNAL_IP, entry.first);
      }
    }
  }

  std::stable_sort(list.begin(), list.end(), [&](const auto& left, const auto& right) {
    return SortKey(left, config.sort_order) < SortKey(right, config.sort_order);
  });
  return list;
}

}  // namespace hawser::openstack
