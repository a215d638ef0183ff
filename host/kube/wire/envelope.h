// The wrappers that Kubernetes puts around objects in protobuf, and its Status in both encodings.
// Views point into the bytes that were decoded.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "nlohmann/json.hpp"

namespace hawser::kube::wire {

inline constexpr absl::string_view kMagic("k8s\0", 4);

struct Envelope {
  absl::string_view kind;
  absl::string_view object;
};
absl::StatusOr<Envelope> DecodeEnvelope(absl::string_view body);

struct WatchEvent {
  absl::string_view type;
  Envelope envelope;
};
absl::StatusOr<WatchEvent> DecodeWatchEvent(absl::string_view frame);

// The metadata.resourceVersion of an object of any kind. It is never empty.
absl::StatusOr<absl::string_view> DecodeResourceVersion(absl::string_view object);

// What the API server says about a failure.
struct ApiStatus {
  int code = 0;
  std::string reason;
  std::string message;
  std::string name;                 // Of the object that it concerns.
  std::string resource;             // Of that object, such as "nodes".
  std::vector<std::string> fields;  // Those found invalid.
};
absl::StatusOr<ApiStatus> DecodeStatus(const Envelope& envelope);
absl::StatusOr<ApiStatus> StatusFromJson(const nlohmann::json& object);

}  // namespace hawser::kube::wire
