#include "plugins/aws/instances/addresses.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/ip.h"
#include "hawser/cloud/node.h"

namespace hawser::aws {
namespace {

// Leaves out what is empty or repeated.
class AddressList {
 public:
  void AddName(pb::NodeAddressType type, const std::string& text) {
    cloud::AddNewAddress(addresses_, type, text);
  }

  void AddIp(pb::NodeAddressType type, const std::string& text) {
    if (text.empty()) return;
    const absl::StatusOr<IpAddress> address = IpAddress::Parse(text);
    if (address.ok()) return AddName(type, address->ToString());
    status_.Update(absl::UnavailableError(
        absl::StrCat("EC2 gave a bad address: ", address.status().message())));
  }

  void AddFirstInternalIp(const std::vector<std::string>& addresses) {
    if (!addresses.empty()) AddIp(pb::NODE_ADDRESS_TYPE_INTERNAL_IP, addresses.front());
  }

  absl::StatusOr<NodeAddresses> Finish() && {
    if (!status_.ok()) return status_;
    return std::move(addresses_);
  }

 private:
  NodeAddresses addresses_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<NodeAddresses> InstanceAddresses(const Instance& instance,
                                                const std::vector<IpFamily>& families) {
  AddressList list;
  for (const IpFamily family : families) {
    for (const NetworkInterface& eni : instance.interfaces) {
      if (!eni.in_use) continue;
      if (family == IpFamily::kIpv6) {
        list.AddFirstInternalIp(eni.ipv6_addresses);
        continue;
      }
      for (const std::string& address : eni.private_addresses) {
        list.AddIp(pb::NODE_ADDRESS_TYPE_INTERNAL_IP, address);
      }
    }
    if (family == IpFamily::kIpv6) continue;
    list.AddIp(pb::NODE_ADDRESS_TYPE_EXTERNAL_IP, instance.public_address);
    list.AddName(pb::NODE_ADDRESS_TYPE_INTERNAL_DNS, instance.private_dns_name);
    list.AddName(pb::NODE_ADDRESS_TYPE_HOSTNAME, instance.private_dns_name);
    list.AddName(pb::NODE_ADDRESS_TYPE_EXTERNAL_DNS, instance.public_dns_name);
  }
  return std::move(list).Finish();
}

absl::StatusOr<NodeAddresses> FargateAddresses(const NetworkInterface& eni,
                                               const std::vector<IpFamily>& families) {
  AddressList list;
  for (const IpFamily family : families) {
    list.AddFirstInternalIp(family == IpFamily::kIpv4 ? eni.private_addresses : eni.ipv6_addresses);
    list.AddName(pb::NODE_ADDRESS_TYPE_INTERNAL_DNS, eni.private_dns_name);
  }
  return std::move(list).Finish();
}

}  // namespace hawser::aws
