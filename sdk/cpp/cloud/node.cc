#include "hawser/cloud/node.h"

#include "absl/algorithm/container.h"

#include "hawser/base/ip.h"
#include "hawser/cloud/text.h"

namespace hawser::cloud {

std::string FirstAddress(const pb::Node& node, pb::NodeAddressType type, bool ipv4) {
  for (const pb::NodeAddress& address : node.addresses()) {
    const absl::StatusOr<IpAddress> ip = IpAddress::Parse(address.address());
    if (address.type() == type && ip.ok() && ip->is_v4() == ipv4) return ip->ToString();
  }
  return "";
}

std::string ProvidedIpv4(const pb::Node& node) {
  for (const std::string& entry : CommaList(node.provided_node_ip())) {
    if (std::string address = AsIpv4(entry); !address.empty()) return address;
  }
  return "";
}

bool HasLabels(const pb::Node& node, const std::map<std::string, std::string>& selector) {
  return absl::c_all_of(selector, [&](const auto& term) {
    const auto label = node.labels().find(term.first);
    return label != node.labels().end() && (term.second.empty() || label->second == term.second);
  });
}

bool KubeletReports(const pb::Node& node) {
  return node.ready() == pb::CONDITION_STATUS_TRUE || node.ready() == pb::CONDITION_STATUS_FALSE;
}

void AddAddress(pb::Instance& instance, pb::NodeAddressType type, const std::string& address) {
  if (address.empty()) return;
  pb::NodeAddress& entry = *instance.add_addresses();
  entry.set_type(type);
  entry.set_address(address);
}

void AddNewAddress(std::vector<pb::NodeAddress>& list, pb::NodeAddressType type,
                   const std::string& address) {
  const auto same = [&](const pb::NodeAddress& other) {
    return other.type() == type && other.address() == address;
  };
  if (address.empty() || absl::c_any_of(list, same)) return;
  pb::NodeAddress& entry = list.emplace_back();
  entry.set_type(type);
  entry.set_address(address);
}

}  // namespace hawser::cloud
