// From a Node and its instance to the writes wanted. All pure.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "host/controllers/common/patch.h"
#include "host/kube/model/objects.h"
#include "host/providers/plugin.h"

namespace hawser::host {

// A plugin's answer for a living instance, validated.
struct Instance {
  std::string provider_id;
  std::vector<kube::NodeAddress> addresses;
  // From its type, zone and region: they overwrite the Node's.
  std::map<std::string, std::string> topology_labels;
  // The plugin's own: they fill gaps.
  std::map<std::string, std::string> extra_labels;
  // Keys of extra labels that the API server would refuse. They do not hold the Node back.
  std::vector<std::string> invalid_labels;
};

absl::StatusOr<Instance> ReadInstance(const pb::Instance& answer,
                                      const pb::DescribeResponse& description,
                                      const kube::Node& node, bool omit_beta_labels);

// Initialising takes two writes, since no endpoint accepts both spec and status. The addresses go
// first, so that nobody sees an untainted Node without them.
absl::StatusOr<Patch> PlanAddresses(const kube::Node& node, const Instance& instance);
// `owner_label` is the value for hawser/provider, or empty to write none.
absl::StatusOr<Patch> PlanInitialization(const kube::Node& node, const Instance& instance,
                                         const std::string& owner_label);

// Overwrites the Node's labels with the instance's. It removes none.
Patch PlanLabelRefresh(const kube::Node& node, const Instance& instance);
// Copies beta topology labels to their successors, and records the owner. Needs no cloud.
Patch PlanLabelUpkeep(const kube::Node& node, const std::string& owner_label);
// Lifts the uninitialised taint and changes nothing else.
Patch PlanRelease(const kube::Node& node);

}  // namespace hawser::host
