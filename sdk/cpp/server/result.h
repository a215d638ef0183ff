// How an absl::Status becomes the protocol's Result.
//
//   OK                                    done
//   Pending(), ImplementedElsewhere()     those outcomes
//   InvalidArgument, OutOfRange           failed: invalid input
//   PermissionDenied, Unauthenticated     failed: denied
//   ResourceExhausted                     failed: throttled
//   any other, NotFound included          failed: transient
//
// All of these travel through Annotate() and HAWSER_RETURN_IF_ERROR unchanged.
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/cloudprovider/v1/result.pb.h"

namespace hawser {
namespace pb = cloudprovider::v1;
}  // namespace hawser

namespace hawser::sdk {

// The work is under way: the host asks again after `delay`, and raises no Warning.
absl::Status Pending(absl::string_view waiting_for, absl::Duration delay);
bool IsPending(const absl::Status& status);

// Another controller serves the object.
absl::Status ImplementedElsewhere(absl::string_view message);
bool IsImplementedElsewhere(const absl::Status& status);

// Returns `status` with the time after which to try again, as from a Retry-After header.
absl::Status WithRetryAfter(absl::Status status, absl::Duration delay);
std::optional<absl::Duration> RetryAfter(const absl::Status& status);

pb::FailureKind FailureKindOf(absl::StatusCode code);
absl::StatusCode StatusCodeOf(pb::FailureKind kind);

// The outcome, failure kind, message and delay.
pb::Result ResultFromStatus(const absl::Status& status);
// The reverse. An outcome that is unset or unknown is a transient failure.
absl::Status StatusFromResult(const pb::Result& result);

}  // namespace hawser::sdk
