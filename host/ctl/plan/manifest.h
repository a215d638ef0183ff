// Services that are not applied yet. The API server is not asked, since even its dry run is a write
// to RBAC, to webhooks and to the audit log. Pure.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "host/ctl/json.h"
#include "host/kube/model/objects.h"
#include "host/kube/model/store.h"

namespace hawser::host::ctl {

// The Services of a YAML or JSON file, which may have several documents, Lists and other kinds.
// Each has a namespace. It is an error if there is none.
absl::StatusOr<std::vector<Json>> ReadServiceManifests(absl::string_view text);

// As "namespace/name".
std::string KeyOfManifest(const Json& manifest);

// Puts the Service in the store as `kubectl apply` would leave it, with the API server's defaults.
// `live` is the present object, or null. Returns whether it had to make up a node port.
absl::StatusOr<bool> ApplyManifest(const Json& manifest, const Json& live,
                                   kube::Store<kube::Service>& services);

}  // namespace hawser::host::ctl
