// Finding the machines behind many Nodes, in few requests.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

#include "hawser/server/plugin.h"
#include "plugins/aws/api/cluster.h"
#include "plugins/aws/api/instances.h"

namespace hawser::aws {

// What EC2 said about one Node. With an OK status and no machine, a complete query lacks it.
struct Match {
  absl::Status status;
  std::optional<Instance> instance;
  // For a Fargate Node, which has no instance.
  std::optional<NetworkInterface> fargate;
  // Its providerID has no scheme, and is another cloud's.
  bool foreign = false;
  // An instance that has the Node's name, but not the cluster's tag.
  std::string untagged_instance;
};

// One for each Node, in order. A request that fails, fails only the Nodes that needed it.
std::vector<Match> MatchNodes(const Cluster& cluster, const sdk::CallContext& context,
                              const google::protobuf::RepeatedPtrField<pb::Node>& nodes);

}  // namespace hawser::aws
