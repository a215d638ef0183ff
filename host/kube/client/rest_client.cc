#include "host/kube/client/rest_client.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/future.h"
#include "hawser/base/log.h"
#include "hawser/base/metrics.h"
#include "hawser/base/status.h"
#include "hawser/base/version.h"
#include "host/kube/client/errors.h"
#include "host/kube/client/exchange.h"
#include "host/kube/wire/json.h"

namespace hawser::kube {
namespace {

constexpr int kMaxRetries = 10;

#if defined(__x86_64__)
constexpr absl::string_view kPlatform = "linux/amd64";
#elif defined(__aarch64__)
constexpr absl::string_view kPlatform = "linux/arm64";
#else
constexpr absl::string_view kPlatform = "linux/unknown";
#endif

// client-go's names, labels and buckets.
struct ClientMetrics {
  std::vector<double> seconds = {0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60};
  std::vector<double> bytes = {64,    256,    512,     1024,    4096,    16384,
                               65536, 262144, 1048576, 4194304, 16777216};
  Counter requests{
      "rest_client_requests_total", "Requests sent to the API server.", {"code", "method", "host"}};
  Counter retries{"rest_client_request_retries_total",
                  "Requests to the API server that were repeats.",
                  {"code", "verb", "host"}};
  Histogram duration{"rest_client_request_duration_seconds",
                     "Time taken by a request to the API server, with its repeats.",
                     seconds,
                     {"verb", "host"}};
  Histogram limited{"rest_client_rate_limiter_duration_seconds",
                    "Time that a request waited for this process's own rate limit.",
                    seconds,
                    {"verb", "host"}};
  Histogram request_size{"rest_client_request_size_bytes",
                         "Size of the bodies sent to the API server.",
                         bytes,
                         {"verb", "host"}};
  Histogram response_size{"rest_client_response_size_bytes",
                          "Size of the bodies received from the API server.",
                          bytes,
                          {"verb", "host"}};
};

const ClientMetrics& TheClientMetrics() {
  static const auto& metrics = *new ClientMetrics;
  return metrics;
}

void ObserveSizes(const Request& request, absl::string_view host, size_t received) {
  const LabelValues labels = {request.method(), host};
  TheClientMetrics().request_size.Observe(labels, static_cast<double>(request.body.size()));
  TheClientMetrics().response_size.Observe(labels, static_cast<double>(received));
}

// How long to wait before the same request may do better; nullopt if it will not.
std::optional<absl::Duration> RetryDelay(const Request& request,
                                         const absl::StatusOr<http::Response>& response) {
  if (request.verb == Verb::kWatch) return std::nullopt;  // Its caller has a backoff of its own.
  if (!response.ok()) {
    const bool broken =
        absl::IsUnavailable(response.status()) && !http::NeverSent(response.status());
    return broken && request.method() == "GET" ? std::optional(absl::Seconds(1)) : std::nullopt;
  }
  int seconds = 0;
  if ((response->status == 429 || response->status >= 500) &&
      absl::SimpleAtoi(response->header("Retry-After"), &seconds) && seconds >= 0) {
    return absl::Seconds(seconds);
  }
  return std::nullopt;
}

}  // namespace

RestClient::RestClient(Connection& connection, const Options& options)
    : connection_(connection),
      credentials_(options.credentials != nullptr ? *options.credentials
                                                  : connection.credentials()),
      user_agent_(absl::StrCat("hawser/v", Version(), " (", kPlatform, ") ", options.name)),
      interval_(options.qps > 0 ? absl::Seconds(1 / options.qps) : absl::ZeroDuration()),
      burst_(std::max(options.burst, 1)) {}

Task<absl::StatusOr<http::Response>> RestClient::Do(Request request) {
  HAWSER_CO_RETURN_IF_ERROR(Annotate(request.Check(), request.Describe()));
  const bool watch = request.verb == Verb::kWatch;
  const absl::Time start = executor().Now();
  if (!watch) co_await WaitForTurn(request);
  absl::StatusOr<http::Response> response = co_await Repeat(request);
  if (!watch) {
    TheClientMetrics().duration.Observe({request.method(), connection_.host()},
                                        absl::ToDoubleSeconds(executor().Now() - start));
  }
  if (response.ok() && response->ok()) co_return response;
  co_return Annotate(response.ok() ? ErrorFromResponse(request, *response) : response.status(),
                     request.Describe());
}

Task<absl::StatusOr<nlohmann::json>> RestClient::DoJson(Request request) {
  const std::string what = request.Describe();
  const absl::StatusOr<http::Response> response = co_await Do(std::move(request));
  if (!response.ok()) co_return response.status();
  absl::StatusOr<nlohmann::json> object = wire::ParseObject(response->body);
  HAWSER_CO_RETURN_IF_ERROR(Annotate(object.status(), absl::StrCat(what, ": the reply")));
  co_return object;
}

Task<> RestClient::WaitForTurn(const Request& request) {
  const absl::Time now = executor().Now();
  bucket_full_at_ = std::max(bucket_full_at_, now) + interval_;
  const absl::Duration wait =
      std::max(bucket_full_at_ - interval_ * burst_ - now, absl::ZeroDuration());
  TheClientMetrics().limited.Observe({request.method(), connection_.host()},
                                     absl::ToDoubleSeconds(wait));
  if (wait > absl::ZeroDuration()) co_await Sleep(executor(), wait);
}

Task<absl::StatusOr<http::Response>> RestClient::Repeat(const Request& request) {
  const absl::Time deadline = executor().Now() + request.timeout;
  absl::StatusOr<std::string> authorization = co_await Authorize(deadline);
  bool reauthorized = false;
  for (int retries = 0; authorization.ok(); ++retries) {
    Attempt attempt = co_await Send(request, *authorization, deadline);
    const std::string code = attempt.status == 0 ? "<error>" : absl::StrCat(attempt.status);
    TheClientMetrics().requests.Add({code, request.method(), connection_.host()});
    if (retries > 0) TheClientMetrics().retries.Add({code, request.method(), connection_.host()});

    if (attempt.status == 401) {
      credentials_.Rejected(*authorization);
      if (std::exchange(reauthorized, true)) co_return std::move(attempt.response);
      const std::string rejected = *authorization;
      authorization = co_await Authorize(deadline);
      if (authorization.ok() && *authorization == rejected) co_return std::move(attempt.response);
      continue;
    }
    const std::optional<absl::Duration> delay = RetryDelay(request, attempt.response);
    const bool half_read = !attempt.response.ok() && attempt.status != 0;
    if (!delay || half_read || retries >= kMaxRetries || executor().Now() + *delay >= deadline) {
      co_return std::move(attempt.response);
    }
    co_await Sleep(executor(), *delay);
    authorization = co_await Authorize(deadline);
  }
  co_return http::MarkNeverSent(authorization.status());
}

Task<absl::StatusOr<std::string>> RestClient::Authorize(absl::Time deadline) {
  Future<absl::StatusOr<std::string>> authorization = credentials_.Authorization();
  if (authorization.await_ready()) co_return co_await authorization;
  const Promise<absl::StatusOr<std::string>> first;
  Timer timer(executor());
  timer.Start(deadline - executor().Now(), [first] {
    first.Set(absl::DeadlineExceededError("timed out while waiting for credentials"));
  });
  std::move(authorization).Then([first](absl::StatusOr<std::string> value) {
    first.Set(std::move(value));
  });
  co_return co_await first.future();
}

http::Request RestClient::Build(const Request& request, const std::string& authorization) const {
  // Every write of ours is guarded, named or free of effects, so any of them may be sent twice.
  http::Request built{.method = std::string(request.method()),
                      .url = config().server + request.Target(),
                      .headers = config().impersonation,
                      .body = request.body,
                      .idle_timeout = request.idle_timeout,
                      .idempotent = true};
  built.headers.emplace_back("User-Agent", user_agent_);
  built.headers.emplace_back("Accept", request.accept);
  if (!authorization.empty()) built.headers.emplace_back("Authorization", authorization);
  if (!request.body.empty()) {
    built.headers.emplace_back("Content-Type", request.verb == Verb::kPatch
                                                   ? "application/strategic-merge-patch+json"
                                                   : kJson);
  }
  return built;
}

Task<RestClient::Attempt> RestClient::Send(const Request& request, const std::string& authorization,
                                           absl::Time deadline) {
  http::Request built = Build(request, authorization);
  built.timeout = absl::Ceil(deadline - executor().Now(), absl::Milliseconds(10));
  Exchange exchange(executor(), connection_.transport(), std::move(built),
                    request.on_data != nullptr);
  Attempt attempt;
  size_t received = 0;
  for (bool ended = false; !ended;) {
    co_await exchange.Wait();
    Exchange::News& news = exchange.Take();
    received += news.bytes.size();
    if (news.head) {
      attempt.status = news.head->status;
      const absl::Status taken = request.on_data(news.head->header("Content-Type"), news.bytes);
      if (!taken.ok()) news.outcome = taken;
    }
    if (news.outcome) attempt.response = *std::move(news.outcome);
    ended = news.outcome.has_value();
  }
  if (attempt.response.ok()) {
    attempt.status = attempt.response->status;
    received += attempt.response->body.size();
  } else if (absl::IsDeadlineExceeded(attempt.response.status()) &&
             !http::NeverSent(attempt.response.status())) {
    // What silenced one connection has probably silenced those that are idle too.
    connection_.transport().CloseConnections();
  }
  if (request.verb != Verb::kWatch) {
    ObserveSizes(request, connection_.host(), received);
  }
  if (LogVerbosity() >= 6) {
    LogVerbose(6, "Kubernetes request",
               {{"request", request.Describe()}, {"code", attempt.status}, {"bytes", received}});
  }
  co_return attempt;
}

}  // namespace hawser::kube
