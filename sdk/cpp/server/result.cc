#include "hawser/server/result.h"

#include <string>
#include <utility>

#include "absl/strings/cord.h"

#include "hawser/base/duration.h"

namespace hawser::sdk {
namespace {

constexpr absl::string_view kPendingPayload = "hawser/pending";
constexpr absl::string_view kElsewherePayload = "hawser/implemented-elsewhere";
constexpr absl::string_view kRetryAfterPayload = "hawser/retry-after";

absl::Status Marked(absl::Status status, absl::string_view payload) {
  status.SetPayload(payload, absl::Cord());
  return status;
}

absl::Status OutcomeStatus(const pb::Result& result) {
  switch (result.outcome()) {
    case pb::OUTCOME_DONE:
      return absl::OkStatus();
    case pb::OUTCOME_PENDING:
      return Marked(absl::AbortedError(result.message()), kPendingPayload);
    case pb::OUTCOME_IMPLEMENTED_ELSEWHERE:
      return ImplementedElsewhere(result.message());
    case pb::OUTCOME_FAILED:
      return {StatusCodeOf(result.failure_kind()), result.message()};
    default:
      return absl::UnavailableError(result.message().empty() ? "the result has no known outcome"
                                                             : result.message());
  }
}

}  // namespace

absl::Status Pending(absl::string_view waiting_for, absl::Duration delay) {
  return WithRetryAfter(Marked(absl::AbortedError(waiting_for), kPendingPayload), delay);
}

bool IsPending(const absl::Status& status) {
  return status.GetPayload(kPendingPayload).has_value();
}

absl::Status ImplementedElsewhere(absl::string_view message) {
  return Marked(absl::UnimplementedError(message), kElsewherePayload);
}

bool IsImplementedElsewhere(const absl::Status& status) {
  return status.GetPayload(kElsewherePayload).has_value();
}

absl::Status WithRetryAfter(absl::Status status, absl::Duration delay) {
  status.SetPayload(kRetryAfterPayload, absl::Cord(absl::FormatDuration(delay)));
  return status;
}

std::optional<absl::Duration> RetryAfter(const absl::Status& status) {
  const auto payload = status.GetPayload(kRetryAfterPayload);
  absl::Duration delay;
  if (!payload.has_value() || !absl::ParseDuration(std::string(*payload), &delay)) {
    return std::nullopt;
  }
  return delay;
}

pb::FailureKind FailureKindOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kOutOfRange:
      return pb::FAILURE_KIND_INVALID_INPUT;
    case absl::StatusCode::kPermissionDenied:
    case absl::StatusCode::kUnauthenticated:
      return pb::FAILURE_KIND_DENIED;
    case absl::StatusCode::kResourceExhausted:
      return pb::FAILURE_KIND_THROTTLED;
    default:
      return pb::FAILURE_KIND_TRANSIENT;
  }
}

absl::StatusCode StatusCodeOf(pb::FailureKind kind) {
  switch (kind) {
    case pb::FAILURE_KIND_INVALID_INPUT:
      return absl::StatusCode::kInvalidArgument;
    case pb::FAILURE_KIND_DENIED:
      return absl::StatusCode::kPermissionDenied;
    case pb::FAILURE_KIND_THROTTLED:
      return absl::StatusCode::kResourceExhausted;
    default:
      return absl::StatusCode::kUnavailable;
  }
}

pb::Result ResultFromStatus(const absl::Status& status) {
  pb::Result result;
  result.set_message(std::string(status.message()));
  if (status.ok()) {
    result.set_outcome(pb::OUTCOME_DONE);
  } else if (IsPending(status)) {
    result.set_outcome(pb::OUTCOME_PENDING);
  } else if (IsImplementedElsewhere(status)) {
    result.set_outcome(pb::OUTCOME_IMPLEMENTED_ELSEWHERE);
  } else {
    result.set_outcome(pb::OUTCOME_FAILED);
    result.set_failure_kind(FailureKindOf(status.code()));
  }
  if (const auto delay = RetryAfter(status)) DurationToProto(*delay, result.mutable_retry_after());
  return result;
}

absl::Status StatusFromResult(const pb::Result& result) {
  absl::Status status = OutcomeStatus(result);
  if (!result.has_retry_after()) return status;
  return WithRetryAfter(std::move(status), DurationFromProto(result.retry_after()));
}

}  // namespace hawser::sdk
