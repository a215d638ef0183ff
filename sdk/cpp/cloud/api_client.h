// The path that every request to a cloud takes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "hawser/base/backoff.h"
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
Verdict JudgeHttpStatus(const http::Response& response);

struct ApiRequest {
  // Names it in errors, spans and metrics, such as "ec2:DescribeInstances". It holds no id.
  std::string operation;
  Effect effect = Effect::kWrite;
  // The rate limiter's bucket. Empty means `operation`.
  std::string bucket;
  // Makes and signs the request, afresh for each attempt.
  std::function<absl::StatusOr<http::Request>()> build;
  std::function<Verdict(const http::Response&)> judge = JudgeHttpStatus;
  // Drops the credentials that `build` last used. Optional.
  std::function<void()> forget_credentials;
};

struct ApiClientOptions {
  // As in cloudprovider_<provider>_api_request_duration_seconds.
  std::string provider;
  int max_attempts = 4;
  Backoff retry = {.first = absl::Milliseconds(50), .limit = absl::Seconds(2)};
  // The longest wait before an attempt. A longer one is the host's: the request fails with an
  // sdk::RetryAfter().
  absl::Duration max_wait = absl::Seconds(3);
  RateLimits rate_limits;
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
};

}  // namespace hawser::cloud
