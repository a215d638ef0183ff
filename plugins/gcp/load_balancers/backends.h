// The instances that load balancers send traffic to.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/cloud/change_plan.h"
#include "hawser/cloud/compare.h"
#include "plugins/gcp/instances/lookup.h"

namespace hawser::gcp::lb {

struct Member {
  Link link;
  std::string subnet;
  // What GKE's label on the Node says; usually empty.
  std::string labelled_subnet;
};

struct Backends {
  // By zone, and sorted by name.
  std::map<std::string, std::vector<Member>> zones;
  // The names of instances that stay where they are members, and join nothing.
  cloud::StringSet undecided;
  // The firewall rules' targets, and the instances that none of them covers.
  cloud::StringSet tags;
  cloud::StringSet untagged;
  cloud::Notices notices;
};

// Leaves out a Node with no usable instance. It fails if a listing did, or if that leaves nobody.
absl::StatusOr<Backends> ChooseBackends(const Cluster& cluster,
                                        const google::protobuf::RepeatedPtrField<pb::Node>& nodes,
                                        const Instances& instances);

}  // namespace hawser::gcp::lb
