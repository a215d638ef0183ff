// Turns Nodes and endpoints into targets, and finds the security group of each. Pure.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"

#include "hawser/cloudprovider/v1/load_balancers.pb.h"
#include "hawser/server/result.h"
#include "plugins/aws/load_balancers/api/types.h"
#include "plugins/aws/load_balancers/plan/notice.h"

namespace hawser::aws::lb {

// A Node of the request that is an EC2 instance.
struct Candidate {
  const pb::Node* node = nullptr;
  std::string instance_id;
};

struct PodBackend {
  std::string port_name;
  std::string address;
  int port = 0;
  // One that is not ready is no target, but its group stays open for connections that drain.
  bool ready = false;
  // Empty if it cannot be told.
  std::string group;
};

struct Backends {
  // The instances that should be targets.
  StringSet instances;
  // These two stay where they are targets already, and are added to no other listener. AWS refuses
  // to register the first; the second may be some other plugin's.
  StringSet unavailable;
  StringSet undecided;
  std::vector<PodBackend> pods;

  // The security groups to open.
  StringSet groups;
  // Some backend's group is not known, so no group may be closed.
  bool groups_uncertain = false;

  Notices notices;
  // Some endpoints can never be targets.
  absl::Status problem;

  // The instances to register or to keep, where `present` are registered now.
  [[nodiscard]] StringSet InstancesGiven(const StringSet& present) const;
};

Backends SelectInstances(const std::vector<Candidate>& candidates, const StringMap& node_labels,
                         const Machines& machines, const SecurityGroups& groups);

// What tells where a Pod's address lives.
struct PodPlacement {
  // Those that hold an endpoint's address.
  std::vector<Interface> interfaces;
  // By Node name, for addresses that no interface above holds.
  std::map<std::string, Machine> nodes;
};

Backends SelectPods(const pb::Endpoints& endpoints, const std::vector<Subnet>& subnets,
                    const PodPlacement& placement, const SecurityGroups& groups);

}  // namespace hawser::aws::lb
