// The path that every request to a cloud takes.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/base/backoff.h"
#include "hawser/base/metrics.h"
#include "hawser/cloud/rate_limiter.h"
#include "hawser/http/transport.h"
#include "hawser/server/call_context.h"

namespace hawser::cloud {

enum class Effect : uint8_t {
  kRead,
  // Sent again only if the cloud surely did not act on it. After a lost reply or a server error the
  // call fails, and the next one sees what happened.
  kWrite,
  // A write that does no harm, and does not fail, if it arrives twice.
  kIdempotentWrite,
};

// What a reply means.
struct Verdict {
  enum class Cause : uint8_t {
    kFinal,             // Success, or an error that another attempt would only repeat.
    kThrottled,         // The cloud did not act.
    kStaleCredentials,  // The cloud did not act. Fresh credentials get one more attempt.
    kServerFault,       // The cloud may have acted.
  };
  absl::Status status;
  Cause cause = Cause::kFinal;
};

// By the HTTP status alone. The message has nothing of the body, which may hold a secret.
//
//   400, 422  InvalidArgument
//   401       Unauthenticated
//   403       PermissionDenied
//   404       NotFound
//   408, 5xx  Unavailable, a server fault
//   409, 412  Aborted
//   429       ResourceExhausted
//   501       Unimplemented
//   others    FailedPrecondition
//
// A proxy or a wrong URL gives a 404 too: only the cloud's own error code proves that a thing is
// gone.
Verdict JudgeHttpStatus(const http::Response& response);

// The cloud's own name for an error, such as "InvalidGroup.NotFound". It survives Annotate().
absl::Status WithErrorCode(absl::Status status, absl::string_view code);
// Empty if the status has none.
std::string ErrorCode(const absl::Status& status);

// A token service's "not found" or "denied" must not pass for an answer to the request itself. So
// this drops the ErrorCode(), and makes all but a transient error Unauthenticated.
absl::Status AsCredentialFailure(absl::Status status);

// The Retry-After header, in seconds or as a date, cut to kMaxRetryAfter.
inline constexpr absl::Duration kMaxRetryAfter = absl::Minutes(30);
std::optional<absl::Duration> RetryAfterHeader(const http::Headers& headers,
                                               absl::Time now = absl::Now());

struct ApiRequest {
  // Names it in errors, spans and metrics, such as "ec2:DescribeInstances". It holds no id.
  std::string operation;
  Effect effect = Effect::kWrite;
  // The rate limiter's bucket. Empty means `operation`.
  std::string bucket;
  // Makes and signs the request, afresh for each attempt. Its error is one of getting credentials:
  // unless that is transient, Send() returns it as Unauthenticated, and never with an ErrorCode().
  std::function<absl::StatusOr<http::Request>()> build;
  std::function<Verdict(const http::Response&)> judge = JudgeHttpStatus;
  // Drops the credentials that `build` last used. Optional.
  std::function<void()> forget_credentials;
};

struct ApiClientOptions {
  // As in cloudprovider_<provider>_api_request_duration_seconds, ..._api_request_errors_total and
  // ..._api_throttled_requests_total.
  std::string provider;
  int max_attempts = 4;
  Backoff retry = {.first = absl::Milliseconds(50), .limit = absl::Seconds(2)};
  // The longest wait before an attempt. A longer one is the host's: the request fails with an
  // sdk::RetryAfter().
  absl::Duration max_wait = absl::Seconds(3);
  RateLimits rate_limits;
  // For the buckets that differ from `rate_limits`.
  std::map<std::string, RateLimits> bucket_limits;
};

// Applies the call's deadline and cancellation, refuses writes in a dry run and without leadership,
// paces, retries, and records a span and metrics for each attempt. Thread-safe.
class ApiClient {
 public:
  ApiClient(std::shared_ptr<http::Transport> transport, ApiClientOptions options);

  // Returns a reply that `judge` accepted, or the last error, after the operation's name.
  absl::StatusOr<http::Response> Send(const sdk::CallContext& context, const ApiRequest& request);

 private:
  struct Attempt;

  absl::Status AwaitTurn(const sdk::CallContext& context, const ApiRequest& request);
  Attempt Exchange(const sdk::CallContext& context, const ApiRequest& request);
  absl::Status Recover(const sdk::CallContext& context, const ApiRequest& request,
                       const Attempt& attempt, int number);

  const std::shared_ptr<http::Transport> transport_;
  const ApiClientOptions options_;
  RateLimiter limiter_;
  const Histogram durations_;
  const Counter errors_;
  const Counter throttles_;
};

}  // namespace hawser::cloud
