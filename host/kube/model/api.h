// What controllers may do to the cluster. For the executor's thread only.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/base/future.h"
#include "host/kube/model/objects.h"

namespace hawser::kube {

enum class Subresource : uint8_t { kNone, kStatus };

// Every call has a deadline. Errors name the verb and the object, and their codes are:
//   NotFound          the API server itself says that the object does not exist.
//   Aborted           a conflict: the object is newer than the guard, or is another one.
//   PermissionDenied  refused by RBAC or admission; Unauthenticated for bad credentials.
//   InvalidArgument   the server rejects the content.
//   any other         the outcome is unknown.
class Api {
 public:
  virtual ~Api() = default;

  // Sends a strategic merge patch, and returns the object's new version. The patch holds its own
  // guards, metadata.uid and metadata.resourceVersion.
  virtual Future<absl::StatusOr<ResourceVersion>> Patch(const ObjectRef& object,
                                                        Subresource subresource,
                                                        std::string patch) = 0;

  // Deletes the object if it still has this UID and version.
  virtual Future<absl::Status> Delete(const ObjectRef& object, ResourceVersion version) = 0;
};

enum class EventType : uint8_t { kNormal, kWarning };

// Records Events for one component. It never blocks and never fails: Events are best effort.
class EventRecorder {
 public:
  virtual ~EventRecorder() = default;
  virtual void Record(const ObjectRef& object, EventType type, absl::string_view reason,
                      absl::string_view message) = 0;
};

}  // namespace hawser::kube
