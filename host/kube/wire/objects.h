// Decodes the fields of host/kube/model/objects.h, and steps over the rest.
#pragma once

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "host/kube/model/objects.h"

namespace hawser::kube::wire {

// `bytes` has no envelope, and the result starts empty. An object with no name is an error.
absl::Status Decode(absl::string_view bytes, Node& node);
absl::Status Decode(absl::string_view bytes, Service& service);
absl::Status Decode(absl::string_view bytes, EndpointSlice& slice);
absl::Status Decode(absl::string_view bytes, Pod& pod);
absl::Status Decode(absl::string_view bytes, PersistentVolume& volume);

// Fails unless `text` is a positive number.
absl::StatusOr<ResourceVersion> ParseResourceVersion(absl::string_view text);

}  // namespace hawser::kube::wire
