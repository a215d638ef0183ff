#pragma once

#include <string>
#include <vector>

#include "hawser/cloud/config_table.h"

namespace hawser::openstack {

// The keys of cloud.conf.
const cloud::ConfigTable& ConfigKeys();

// Octavia's balancing algorithms.
std::vector<std::string> BalancingMethods();

}  // namespace hawser::openstack
