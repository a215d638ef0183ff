// What plugins read from a Node, and the addresses that they give it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "hawser/cloudprovider/v1/instances.pb.h"
#include "hawser/server/result.h"

namespace hawser::cloud {

// The Node's first address of this type and family, in its canonical form. Empty if it has none.
std::string FirstAddress(const pb::Node& node, pb::NodeAddressType type, bool ipv4);

// The IPv4 address of the kubelet's --node-ip. Empty if it gave none.
std::string ProvidedIpv4(const pb::Node& node);

// Whether it has all these labels. An empty value matches any.
bool HasLabels(const pb::Node& node, const std::map<std::string, std::string>& selector);

// Whether its kubelet still reports, Ready or not. The host deletes no such Node on "not found". So
// only of such a Node may a plugin say that without looking, to leave it to another plugin, unless
// it lies in another region, where the plugin finds no witness.
bool KubeletReports(const pb::Node& node);

// Leaves out an empty one.
void AddAddress(pb::Instance& instance, pb::NodeAddressType type, const std::string& address);
// Leaves out an empty one, and one that the list has with this type.
void AddNewAddress(std::vector<pb::NodeAddress>& list, pb::NodeAddressType type,
                   const std::string& address);

}  // namespace hawser::cloud
