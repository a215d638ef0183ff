// What Nodes and VMs say about each other.
#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

#include "hawser/cloudprovider/v1/instances.pb.h"
#include "hawser/server/result.h"
#include "plugins/azure/arm/resource.h"

namespace hawser::azure {

inline constexpr absl::string_view kProviderIdPrefix = "azure://";

// A plain VM, a member of a Flexible scale set, or an instance of a Uniform one.
struct MachineId {
  static std::optional<MachineId> FromResourceId(absl::string_view text);
  static std::optional<MachineId> FromProviderId(absl::string_view text);

  // With the resource group in lower case, as providerIDs have it.
  [[nodiscard]] std::string ToString() const;
  [[nodiscard]] bool IsInGroupOf(const Config& config) const {
    return Same(subscription, config.subscription) && Same(group, config.resource_group);
  }

  std::string subscription;
  std::string group;
  // Empty unless it is a Uniform set's.
  std::string scale_set;
  // For a Uniform set's, the instance id.
  std::string name;
};

bool IsUnmanaged(const pb::Node& node);
// The resource group that its label names, or else the cluster's.
std::string GroupOf(const Config& config, const pb::Node& node);
// Its first InternalIP of that family, or nothing.
std::string InternalAddress(const pb::Node& node, bool v6);

// As in "deallocated". Empty if the VM has no instance view, or that does not say.
std::string PowerState(JsonView machine);
// Of an interface or a scale set's template for one: the primary, or the first of IPv6.
JsonView IpConfiguration(JsonView interface, bool v6);

}  // namespace hawser::azure
