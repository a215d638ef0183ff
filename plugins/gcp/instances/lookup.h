// Finds the instances behind Nodes, with one listing for each zone.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/cloudprovider/v1/instances.pb.h"
#include "plugins/gcp/api/cluster.h"

namespace hawser::gcp {

inline constexpr char kProviderIdPrefix[] = "gce://";

// Reads gce://PROJECT/ZONE/NAME.
absl::StatusOr<Link> ParseProviderId(absl::string_view id);
// The name in its providerID, or else its own up to the first dot.
std::string InstanceName(const pb::Node& node);

struct Instance {
  [[nodiscard]] JsonView view() const { return JsonView(json); }
  [[nodiscard]] JsonView first_interface() const;
  // The name of that interface's subnet; empty on a legacy network.
  [[nodiscard]] std::string subnet() const;

  Link link;
  Json json;
};

// By the Node's name. Nullopt only if complete listings lack the instance. The error is
// InvalidArgument for a providerID that cannot be used, and never for a listing that failed.
using Instances = std::map<std::string, absl::StatusOr<std::optional<Instance>>>;

Instances FindInstances(const Cluster& cluster, const sdk::CallContext& context,
                        const google::protobuf::RepeatedPtrField<pb::Node>& nodes);

}  // namespace hawser::gcp
