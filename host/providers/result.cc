#include "host/providers/result.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/duration.h"
#include "hawser/base/shorten.h"
#include "host/kube/model/syntax.h"

namespace hawser::host {
namespace {

constexpr size_t kMaxMessageBytes = 1024;
constexpr int kMaxEvents = 20;

pb::FailureKind KindOf(absl::StatusCode code) {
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

absl::string_view PastTense(pb::ChangeAction action) {
  if (action == pb::CHANGE_ACTION_CREATE) return "created";
  return action == pb::CHANGE_ACTION_DELETE ? "deleted" : "updated";
}

}  // namespace

pb::Result FailedResult(const absl::Status& status) {
  pb::Result result;
  result.set_outcome(pb::OUTCOME_FAILED);
  result.set_failure_kind(KindOf(status.code()));
  result.set_message(std::string(status.message()));
  Sanitize(result);
  return result;
}

pb::Result Nonsense(absl::string_view what) {
  return FailedResult(absl::InternalError(absl::StrCat("the plugin's answer is invalid: ", what)));
}

void Sanitize(pb::Result& result) {
  if (result.outcome() == pb::OUTCOME_UNSPECIFIED || !pb::Outcome_IsValid(result.outcome())) {
    result.set_outcome(pb::OUTCOME_FAILED);
    if (result.message().empty()) result.set_message("the plugin's result has no outcome");
  }
  if (result.message().empty() && !IsDone(result)) result.set_message("the plugin gave no reason");
  Shorten(*result.mutable_message(), kMaxMessageBytes);
  while (result.events_size() > kMaxEvents) result.mutable_events()->RemoveLast();
  for (pb::Event& event : *result.mutable_events()) {
    if (!kube::IsReason(event.reason())) event.set_reason("CloudProvider");
    Shorten(*event.mutable_message(), kMaxMessageBytes);
  }
}

absl::Duration RetryAfter(const pb::Result& result) {
  if (!result.has_retry_after()) return IsPending(result) ? absl::Seconds(5) : absl::ZeroDuration();
  return std::clamp(DurationFromProto(result.retry_after()), absl::Milliseconds(10),
                    absl::Hours(1));
}

void RecordEvents(const pb::Result& result, const kube::ObjectRef& object,
                  kube::EventRecorder& events) {
  for (const pb::Event& event : result.events()) {
    events.Record(object, event.warning() ? kube::EventType::kWarning : kube::EventType::kNormal,
                  event.reason(), event.message());
  }
}

std::string SummarizeChanges(const pb::Result& result) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> named;
  for (const pb::Change& change : result.changes()) {
    if (named.size() == kMostNamed) break;
    named.push_back(
        absl::StrCat(PastTense(change.action()), " ", change.kind(), " ", change.name()));
  }
  std::string summary = absl::StrJoin(named, ", ");
  if (const size_t rest = result.changes().size() - named.size(); rest > 0) {
    absl::StrAppend(&summary, " and ", rest, " more");
  }
  Shorten(summary, kMaxMessageBytes);
  return summary;
}

}  // namespace hawser::host
