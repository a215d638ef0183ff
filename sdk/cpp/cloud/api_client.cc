#include "hawser/cloud/api_client.h"

#include <algorithm>
#include <random>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/log.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/base/trace.h"
#include "hawser/server/result.h"

namespace hawser::cloud {
namespace {

using Cause = Verdict::Cause;

constexpr absl::string_view kErrorCodePayload = "hawser/cloud-error-code";

const std::string& BucketOf(const ApiRequest& request) {
  return request.bucket.empty() ? request.operation : request.bucket;
}

Verdict JudgeTransportError(const absl::Status& status) {
  if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) {
    return {status, Cause::kServerFault};
  }
  // The host would take OutOfRange for a mistake in the user's object.
  return {absl::IsOutOfRange(status) ? absl::UnavailableError(status.message()) : status};
}

std::string MetricName(const ApiClientOptions& options, absl::string_view suffix) {
  return absl::StrCat("cloudprovider_", options.provider, "_api_", suffix);
}

}  // namespace

Verdict JudgeHttpStatus(const http::Response& response) {
  if (response.ok()) return {};
  const std::string message = absl::StrCat("HTTP ", response.status);
  switch (response.status) {
    case 400:
    case 422:
      return {absl::InvalidArgumentError(message)};
    case 401:
      return {absl::UnauthenticatedError(message), Cause::kStaleCredentials};
    case 403:
      return {absl::PermissionDeniedError(message)};
    case 404:
      return {absl::NotFoundError(message)};
    case 409:
    case 412:
      return {absl::AbortedError(message)};
    case 429:
      return {absl::ResourceExhaustedError(message), Cause::kThrottled};
    case 501:
      return {absl::UnimplementedError(message)};
    default:
      if (response.status == 408 || response.status >= 500) {
        return {absl::UnavailableError(message), Cause::kServerFault};
      }
      return {absl::FailedPreconditionError(message)};
  }
}

absl::Status WithErrorCode(absl::Status status, absl::string_view code) {
  status.SetPayload(kErrorCodePayload, absl::Cord(code));
  return status;
}

std::string ErrorCode(const absl::Status& status) {
  return std::string(status.GetPayload(kErrorCodePayload).value_or(absl::Cord()));
}

absl::Status AsCredentialFailure(absl::Status status) {
  status.ErasePayload(kErrorCodePayload);
  const bool transient = absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
                         absl::IsCancelled(status) || absl::IsResourceExhausted(status);
  return transient ? status : absl::UnauthenticatedError(status.message());
}

std::optional<absl::Duration> RetryAfterHeader(const http::Headers& headers, absl::Time now) {
  const absl::string_view text = http::FindHeader(headers, "Retry-After").value_or("");
  absl::Duration delay;
  if (uint64_t seconds = 0; absl::SimpleAtoi(text, &seconds)) {
    delay = absl::Seconds(std::min<uint64_t>(seconds, absl::ToInt64Seconds(kMaxRetryAfter)));
  } else if (absl::Time at; absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT", text, &at, nullptr)) {
    delay = at - now;
  } else {
    return std::nullopt;
  }
  return std::clamp(delay, absl::ZeroDuration(), kMaxRetryAfter);
}

struct ApiClient::Attempt {
  Verdict verdict;
  http::Response response;
  bool sent = false;
};

ApiClient::ApiClient(std::shared_ptr<http::Transport> transport, ApiClientOptions options)
    : transport_(std::move(transport)),
      options_(std::move(options)),
      limiter_(options_.rate_limits),
      durations_(MetricName(options_, "request_duration_seconds"),
                 "How long each attempt of a cloud request took.", ExponentialBuckets(0.005, 2, 14),
                 {"request"}),
      errors_(MetricName(options_, "request_errors_total"),
              "Attempts of cloud requests that failed.", {"request", "code"}),
      throttles_(MetricName(options_, "throttled_requests_total"),
                 "Attempts of cloud requests that the cloud throttled.", {"request"}) {
  for (const auto& [bucket, limits] : options_.bucket_limits) limiter_.SetLimits(bucket, limits);
}

absl::StatusOr<http::Response> ApiClient::Send(const sdk::CallContext& context,
                                               const ApiRequest& request) {
  bool renewed = false;
  for (int number = 1;; ++number) {
    HAWSER_RETURN_IF_ERROR(Annotate(AwaitTurn(context, request), request.operation));
    Attempt attempt = Exchange(context, request);
    if (attempt.verdict.status.ok()) return std::move(attempt.response);
    if (attempt.verdict.cause == Cause::kStaleCredentials && std::exchange(renewed, true)) {
      attempt.verdict.cause = Cause::kFinal;
    }
    HAWSER_RETURN_IF_ERROR(Annotate(Recover(context, request, attempt, number), request.operation));
  }
}

absl::Status ApiClient::AwaitTurn(const sdk::CallContext& context, const ApiRequest& request) {
  HAWSER_RETURN_IF_ERROR(request.effect == Effect::kRead ? context.CheckActive()
                                                         : context.CheckMayWrite());
  HAWSER_ASSIGN_OR_RETURN(
      const absl::Duration wait,
      limiter_.Reserve(BucketOf(request), std::min(options_.max_wait, context.TimeLeft())));
  return wait > absl::ZeroDuration() ? context.Sleep(wait) : absl::OkStatus();
}

ApiClient::Attempt ApiClient::Exchange(const sdk::CallContext& context, const ApiRequest& request) {
  absl::StatusOr<http::Request> built = request.build();
  if (!built.ok()) return {.verdict = {AsCredentialFailure(built.status())}};
  // Again: leadership may have run out during the wait for a turn, or for credentials.
  const bool write = request.effect != Effect::kRead;
  if (absl::Status allowed = write ? context.CheckMayWrite() : context.CheckActive();
      !allowed.ok()) {
    return {.verdict = {std::move(allowed)}};
  }
  built->timeout = std::min(built->timeout, context.TimeLeft());
  built->idempotent = request.effect != Effect::kWrite;

  Span span(request.operation, context.trace(), SpanKind::kClient);
  span.SetAttribute("cloud.provider", options_.provider);
  span.SetAttribute("http.request.method", built->method);
  const absl::Time start = MonotonicNow();
  absl::StatusOr<http::Response> reply = http::Send(
      *transport_, *std::move(built), [&] { return context.stop_token().stop_requested(); });
  const absl::Duration took = MonotonicNow() - start;

  const bool answered = reply.ok();
  Attempt attempt;
  if (answered) {
    attempt = {.verdict = request.judge(*reply), .response = *std::move(reply), .sent = true};
    span.SetAttribute("http.response.status_code", absl::StrCat(attempt.response.status));
    if (attempt.verdict.cause != Cause::kThrottled) limiter_.OnAccepted(BucketOf(request));
  } else {
    attempt = {.verdict = JudgeTransportError(reply.status()),
               .sent = !http::NeverSent(reply.status())};
  }

  const absl::Status& status = attempt.verdict.status;
  const std::string code = absl::StatusCodeToString(status.code());
  span.SetStatus(absl::Status(status.code(), Redact(status.message())));
  durations_.Observe({request.operation}, absl::ToDoubleSeconds(took));
  if (!status.ok()) errors_.Add({request.operation, code});
  if (attempt.verdict.cause == Cause::kThrottled) throttles_.Add({request.operation});
  LogVerbose(write ? 2 : 4, "Sent a cloud request",
             {{"request", request.operation},
              {"code", code},
              {"latency", absl::FormatDuration(absl::Trunc(took, absl::Microseconds(100)))}});
  // No audit line will tell of this write, though it may have taken effect.
  if (write && attempt.sent && (!answered || attempt.verdict.cause == Cause::kServerFault)) {
    LogWarning("The outcome of a cloud write is unknown",
               {{"request", request.operation}, {"err", status.message()}});
  }
  return attempt;
}

// OK means that another attempt may follow.
absl::Status ApiClient::Recover(const sdk::CallContext& context, const ApiRequest& request,
                                const Attempt& attempt, int number) {
  const absl::Status& error = attempt.verdict.status;
  const std::optional<absl::Duration> asked = RetryAfterHeader(attempt.response.headers);
  const bool last = number >= options_.max_attempts;
  const absl::Duration patience = std::min(options_.max_wait, context.TimeLeft());
  switch (attempt.verdict.cause) {
    case Cause::kFinal:
      return error;
    case Cause::kStaleCredentials:
      if (!request.forget_credentials) return error;
      request.forget_credentials();
      return last ? error : absl::OkStatus();
    case Cause::kThrottled: {
      // The next AwaitTurn() does the waiting.
      const absl::Duration pause = limiter_.OnThrottled(BucketOf(request), asked);
      return last || pause >= patience ? sdk::WithRetryAfter(error, pause) : absl::OkStatus();
    }
    case Cause::kServerFault: {
      const absl::Duration limit = options_.retry.After(number);
      const absl::Duration wait = std::max(Jitter(std::random_device()()).Between(limit / 2, limit),
                                           asked.value_or(absl::ZeroDuration()));
      if (last || wait >= patience || (attempt.sent && request.effect == Effect::kWrite)) {
        return asked.has_value() ? sdk::WithRetryAfter(error, *asked) : error;
      }
      return context.Sleep(wait);
    }
  }
  return error;
}

}  // namespace hawser::cloud
