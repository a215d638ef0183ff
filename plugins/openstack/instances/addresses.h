#pragma once

#include <map>
#include <string>
#include <vector>

#include "hawser/cloudprovider/v1/instances.pb.h"
#include "hawser/server/result.h"
#include "plugins/openstack/api/resources.h"
#include "plugins/openstack/config/config.h"

namespace hawser::openstack {

// What Neutron knows of one server.
struct Attachments {
  std::vector<Item> ports;
  // The addresses of its trunks' subports, by the name of their network.
  std::map<std::string, std::vector<std::string>> subport_addresses;
};

// In cloud-provider-openstack's order exactly: the first internal one is the Node's address in
// pools and routes, which a takeover must not change.
std::vector<pb::NodeAddress> NodeAddresses(const Item& server, const Attachments& attachments,
                                           const NetworkingConfig& config);

}  // namespace hawser::openstack
