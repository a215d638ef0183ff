#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/api_client.h"
#include "hawser/cloud/json.h"

namespace hawser::openstack {

// Reads the error bodies of Keystone, Nova, Neutron, Octavia, Barbican and Cinder, also inside a
// 2xx reply. Only such a body gives the status an ErrorCode().
cloud::Verdict JudgeReply(const http::Response& response, cloud::JsonView body);

// Whether the service itself says that this very resource does not exist. A proxy's 404 does not,
// nor the service's own for a path that it does not know.
bool IsGone(const absl::Status& status, absl::string_view id);

}  // namespace hawser::openstack
