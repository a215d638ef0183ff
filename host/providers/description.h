// Reading a plugin's answer to Describe.
#pragma once

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "host/providers/plugin.h"

namespace hawser::host {

// Fails if the description is nonsense, or asks for something that this host cannot supply: such a
// plugin is refused, since it would take a missing input for an empty one.
absl::Status ValidateDescription(const pb::DescribeResponse& description);

// As "namespace/name".
std::string KeyOf(const pb::ObjectName& name);

// Whether a providerID, which is not empty, may be the plugin's.
bool MatchesProviderId(const pb::DescribeResponse& description, absl::string_view provider_id);

// pb::Limits with the protocol's defaults and bounds applied.
struct PluginLimits {
  size_t instances_per_call;
  size_t services_per_call;
  size_t route_changes_per_call;
  size_t instance_calls;
  size_t load_balancer_calls;
  absl::Duration read_timeout;
  absl::Duration write_timeout;
};

PluginLimits LimitsOf(const Plugin& plugin);

}  // namespace hawser::host
