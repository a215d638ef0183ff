#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/http/transport.h"
#include "hawser/http/url.h"
#include "host/kube/config/config.h"

namespace hawser::kube {

inline constexpr const char* kJson = "application/json";
inline constexpr const char* kProtobuf = "application/vnd.kubernetes.protobuf";
// Asks for a reply that holds the object's metadata alone, in protobuf.
inline constexpr const char* kMetadataOnly =
    "application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/"
    "json";

// A patch is a strategic merge patch.
enum class Verb : uint8_t { kGet, kList, kWatch, kCreate, kUpdate, kPatch, kDelete };

// One request to the API server, in the terms that RBAC uses. Names are escaped when it is sent.
//
//   Request{.verb = Verb::kCreate, .group = "authentication.k8s.io", .resource = "tokenreviews",
//           .body = review.dump()}
struct Request {
  Verb verb = Verb::kGet;
  std::string group;  // Empty for the core group.
  std::string version = "v1";
  std::string resource;  // The plural, such as "nodes".
  std::string ns;
  std::string name;
  std::string subresource;
  http::Query query;
  std::string body;  // JSON.
  std::string accept = kJson;

  // From the first try to the end of the last.
  absl::Duration timeout = absl::Seconds(30);
  absl::Duration idle_timeout = absl::InfiniteDuration();
  // The caller has a way round a refusal, so none is logged.
  bool may_be_denied = false;
  // If set, a successful reply's body goes here as it arrives, on the executor; the first call may
  // have no bytes. An error ends the request with that error.
  std::function<absl::Status(absl::string_view content_type, absl::string_view bytes)> on_data;

  // Has the server end a watch after `config.watch_period`. That end is the sign of life that no
  // proxy can fake: without it, the watch fails `config.watch_grace` later.
  void LimitWatch(const Config& config);

  [[nodiscard]] absl::string_view verb_name() const;  // "get", "list" and so on.
  [[nodiscard]] absl::string_view method() const;     // "GET", "POST" and so on.
  // Fails for a name that would lead to another path.
  [[nodiscard]] absl::Status Check() const;
  // The path and query.
  [[nodiscard]] std::string Target() const;
  // Such as "nodes/status".
  [[nodiscard]] std::string FullResource() const;
  // Such as "patch services/status default/web".
  [[nodiscard]] std::string Describe() const;
};

// Whether a Content-Type header names `media_type`, whatever its parameters.
bool HasMediaType(absl::string_view content_type, absl::string_view media_type);

}  // namespace hawser::kube
