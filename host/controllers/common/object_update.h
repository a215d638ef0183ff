// The changes that a plugin's result asks for on its Kubernetes object.
#pragma once

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "host/controllers/common/patch.h"
#include "host/providers/plugin.h"

namespace hawser::host {

// Fails if the API server would refuse any part, or a part is not the plugin's to change.
absl::Status ValidateUpdate(const pb::ObjectUpdate& update,
                            const pb::DescribeResponse& description);

// Both REQUIRE a valid update, and a patch of the status subresource.
void ApplyUpdate(const pb::ObjectUpdate& update, const kube::Service& service, absl::Time now,
                 Patch& patch);
void ApplyUpdate(const pb::ObjectUpdate& update, const kube::Node& node, absl::Time now,
                 Patch& patch);

}  // namespace hawser::host
