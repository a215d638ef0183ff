#include "plugins/gcp/api/errors.h"

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/cloud/error_text.h"
#include "hawser/server/result.h"

namespace hawser::gcp {
namespace {

using Cause = cloud::Verdict::Cause;

struct ErrorClass {
  // As in a reply, and as in an operation.
  absl::string_view reason;
  absl::string_view operation_code;
  absl::StatusCode code;
  Cause cause = Cause::kFinal;
};

// Limits and quotas come as 403, and must not pass for a missing permission.
constexpr ErrorClass kClasses[] = {
    {"notFound", "RESOURCE_NOT_FOUND", absl::StatusCode::kNotFound},
    {"resourceInUseByAnotherResource", "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE",
     absl::StatusCode::kFailedPrecondition},
    {"resourceNotReady", "RESOURCE_NOT_READY", absl::StatusCode::kUnavailable, Cause::kServerFault},
    {"invalid", "INVALID_FIELD_VALUE", absl::StatusCode::kInvalidArgument},
    {"rateLimitExceeded", "RATE_LIMIT_EXCEEDED", absl::StatusCode::kResourceExhausted,
     Cause::kThrottled},
    {"userRateLimitExceeded", "RESOURCE_OPERATION_RATE_EXCEEDED",
     absl::StatusCode::kResourceExhausted, Cause::kThrottled},
    {"quotaExceeded", "QUOTA_EXCEEDED", absl::StatusCode::kResourceExhausted},
};

cloud::Verdict Classify(int http_status, std::string reason, const std::string& message) {
  cloud::Verdict verdict = cloud::JudgeHttpStatus({.status = http_status});
  absl::StatusCode code = verdict.status.code();
  // Only the API's own word shows that the request was at fault.
  if (code == absl::StatusCode::kInvalidArgument) code = absl::StatusCode::kFailedPrecondition;
  if (http_status == 400 && absl::StrContains(message, "being used by")) {
    reason = "resourceInUseByAnotherResource";
  }
  for (const ErrorClass& known : kClasses) {
    if (reason != known.reason && reason != known.operation_code) continue;
    reason = std::string(known.reason);
    code = known.code;
    verdict.cause = known.cause;
  }
  std::string text = absl::StrCat("HTTP ", http_status);
  if (!reason.empty()) absl::StrAppend(&text, " ", reason);
  if (!message.empty()) absl::StrAppend(&text, ": ", message);
  text = cloud::ErrorText(text);
  verdict.status = cloud::WithErrorCode(absl::Status(code, text), reason);
  if (reason == "quotaExceeded") {
    verdict.status = sdk::WithRetryAfter(verdict.status, absl::Minutes(1));
  }
  return verdict;
}

}  // namespace

cloud::Verdict JudgeReply(const http::Response& response, cloud::JsonView body) {
  if (response.ok()) return {};
  const std::vector<cloud::JsonView> errors = body["error"]["errors"].Items();
  return Classify(response.status, errors.empty() ? "" : errors.front()["reason"].Text(),
                  body["error"]["message"].Text());
}

cloud::Verdict JudgeOperation(cloud::JsonView operation) {
  const std::vector<cloud::JsonView> errors = operation["error"]["errors"].Items();
  if (errors.empty()) return {};
  const int64_t status = operation["httpErrorStatusCode"].Integer().value_or(0);
  return Classify(status >= 400 && status < 600 ? static_cast<int>(status) : 500,
                  errors.front()["code"].Text(), errors.front()["message"].Text());
}

bool IsAbsent(const absl::Status& status) { return cloud::ErrorCode(status) == "notFound"; }

bool IsInUse(const absl::Status& status) {
  return cloud::ErrorCode(status) == "resourceInUseByAnotherResource";
}

}  // namespace hawser::gcp
