// What load balancers need to know about the VPC.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "hawser/base/ip.h"
#include "hawser/cloud/compare.h"
#include "plugins/aws/load_balancers/security_groups/rules.h"

namespace hawser::aws::lb {

using cloud::Differing;
using cloud::FirstFew;
using cloud::Listed;
using cloud::Minus;
using cloud::StringMap;
using cloud::StringSet;
using cloud::ValueOf;

struct SecurityGroup {
  std::string id;
  std::string name;
  StringMap tags;
  // It has the cluster's tag, with any value; and with the value "owned".
  bool in_cluster = false;
  bool owned = false;
  Rules rules;
};
// By id.
using SecurityGroups = std::map<std::string, SecurityGroup>;

struct Subnet {
  std::string id;
  std::string zone;
  // Empty for a subnet that has only IPv6.
  std::string cidr;
  StringMap tags;
  bool in_cluster = false;
};

struct RouteTable {
  bool main = false;
  StringSet subnets;
  bool reaches_internet_gateway = false;
};

// A network interface.
struct Interface {
  StringSet addresses;
  // Ranges that are delegated to it.
  std::vector<Cidr> prefixes;
  StringSet groups;
};

// The instance behind a Node.
struct Machine {
  bool running = false;
  bool in_cluster = false;
  StringSet groups;
  std::vector<Interface> interfaces;
};
// By instance id.
using Machines = std::map<std::string, Machine>;

}  // namespace hawser::aws::lb
