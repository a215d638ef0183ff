#include "hawser/cloud/node.h"

#include "hawser/base/ip.h"

namespace hawser::cloud {

std::string FirstAddress(const pb::Node& node, pb::NodeAddressType type, bool ipv4) {
  for (const pb::NodeAddress& address : node.addresses()) {
    const absl::StatusOr<IpAddress> ip = IpAddress::Parse(address.address());
    if (address.type() == type && ip.ok() && ip->is_v4() == ipv4) return ip->ToString();
  }
  return "";
}

bool KubeletReports(const pb::Node& node) {
  return node.ready() == pb::CONDITION_STATUS_TRUE || node.ready() == pb::CONDITION_STATUS_FALSE;
}

}  // namespace hawser::cloud
