#include "hawser/cloud/api_client.h"

#include <memory>
#include <stop_token>
#include <vector>

#include "gtest/gtest.h"

#include "hawser/base/metrics.h"
#include "hawser/base/trace.h"
#include "test/support/cloud/fake_transport.h"
#include "test/support/scoped.h"
#include "test/support/status_matchers.h"

namespace hawser::cloud {
namespace {

using ::testing::HasSubstr;

struct ClientRig {
  explicit ClientRig(std::vector<FakeTransport::Reply> replies)
      : transport(std::make_shared<FakeTransport>(std::move(replies))) {}

  absl::Status Send(Effect effect, sdk::CallOptions options = {}) {
    request.effect = effect;
    return client.Send(sdk::CallContext(std::move(options)), request).status();
  }
  [[nodiscard]] size_t sent() const { return transport->requests().size(); }

  static constexpr Backoff kQuick = {absl::Microseconds(1), absl::Microseconds(1)};
  std::shared_ptr<FakeTransport> transport;
  ApiClient client{transport,
                   {.provider = "test", .retry = kQuick, .rate_limits = {.pause = kQuick}}};
  ApiRequest request = {.operation = "things:Do", .build = [] { return http::Request(); }};
};

TEST(ApiClientTest, RepeatsOnlyWhatIsSafeToRepeat) {
  using enum Effect;
  const absl::Status lost = absl::UnavailableError("connection reset");
  const struct {
    const char* name;
    Effect effect;
    FakeTransport::Reply reply;
    size_t attempts;
  } cases[] = {
      {"read, server error", kRead, http::Response{503}, 4},
      {"read, lost", kRead, lost, 4},
      {"read, not found", kRead, http::Response{404}, 1},
      {"read, untrusted", kRead, absl::FailedPreconditionError("TLS"), 1},
      {"write, server error", kWrite, http::Response{500}, 1},
      {"write, lost", kWrite, lost, 1},
      {"write, never sent", kWrite, http::MarkNeverSent(lost), 4},
      {"write, throttled", kWrite, http::Response{429}, 4},
      {"idempotent write, lost", kIdempotentWrite, lost, 4},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    ClientRig rig({c.reply});
    EXPECT_THAT(rig.Send(c.effect), FailsWith("things:Do: "));
    EXPECT_EQ(rig.sent(), c.attempts);
    EXPECT_EQ(rig.transport->requests().front().idempotent, c.effect != kWrite);
  }
}

TEST(ApiClientTest, SendsNoWriteInADryRunOrWithoutLeadership) {
  ClientRig rig({http::Response{200}});
  EXPECT_THAT(rig.Send(Effect::kWrite, {.dry_run = true}), FailsWith("dry run"));
  EXPECT_THAT(rig.Send(Effect::kIdempotentWrite, {.read_only = true}), FailsWith("must not write"));
  bool leader = true;
  rig.request.build = [&] {
    leader = false;
    return http::Request();
  };
  EXPECT_THAT(rig.Send(Effect::kWrite, {.is_leader = [&] { return leader; }}),
              FailsWith("leadership"));
  EXPECT_EQ(rig.sent(), 0);
  EXPECT_THAT(rig.Send(Effect::kRead, {.dry_run = true}), IsOk());
}

TEST(ApiClientTest, EndsWithItsCall) {
  ClientRig rig({http::Response{200}});
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(absl::IsCancelled(rig.Send(Effect::kRead, {.stop_token = stop.get_token()})));
  rig.request.build = [] { return http::Request{.timeout = absl::Hours(2)}; };
  ASSERT_THAT(rig.Send(Effect::kRead, {.deadline = MonotonicNow() + absl::Hours(1)}), IsOk());
  ASSERT_EQ(rig.sent(), 1);
  EXPECT_LE(rig.transport->requests().front().timeout, absl::Hours(1));
}

TEST(ApiClientTest, HandsALongWaitToTheHostAndHoldsBackOnlyThatBucket) {
  ClientRig rig({http::Response{429, {{"retry-after", "600"}}}, http::Response{200}});
  for (int i = 0; i < 2; ++i) {
    const absl::Status status = rig.Send(Effect::kRead);
    EXPECT_TRUE(absl::IsResourceExhausted(status));
    EXPECT_GT(sdk::RetryAfter(status), absl::Seconds(300));
  }
  EXPECT_EQ(rig.sent(), 1);
  rig.request.bucket = "other";
  EXPECT_THAT(rig.Send(Effect::kRead), IsOk());
}

TEST(ApiClientTest, RenewsRefusedCredentialsOnce) {
  ClientRig rig({http::Response{401}});
  int forgotten = 0;
  rig.request.forget_credentials = [&] { ++forgotten; };
  EXPECT_TRUE(absl::IsUnauthenticated(rig.Send(Effect::kWrite)));
  EXPECT_EQ(rig.sent(), 2);
  EXPECT_EQ(forgotten, 1);
}

TEST(ApiClientTest, ATokenServicesErrorIsNoAnswerAboutTheResource) {
  ClientRig rig({http::Response{200}});
  rig.request.build = [] { return WithErrorCode(absl::NotFoundError("no token"), "NotFound"); };
  const absl::Status status = rig.Send(Effect::kRead);
  EXPECT_TRUE(absl::IsUnauthenticated(status));
  EXPECT_EQ(ErrorCode(status), "");
}

TEST(ApiClientTest, RecordsEachAttempt) {
  std::vector<SpanData> spans;
  SetSpanExporter([&](SpanData span) { spans.push_back(std::move(span)); },
                  [](const auto&, const auto&) { return true; });
  const auto parent =
      TraceContext::FromTraceparent("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01");
  ScopedLog log;
  ClientRig rig({http::Response{500}, http::Response{200}});
  rig.request.operation = "things:Count";
  EXPECT_THAT(rig.Send(Effect::kIdempotentWrite, {.trace = parent}), IsOk());
  SetSpanExporter(nullptr, nullptr);

  ASSERT_EQ(spans.size(), 2);
  EXPECT_EQ(spans[0].name, "things:Count");
  EXPECT_EQ(spans[0].parent.span_id, parent.span_id);
  EXPECT_FALSE(spans[0].status.ok());
  EXPECT_EQ(log.Count("The outcome of a cloud write is unknown"), 1);
  EXPECT_THAT(MetricsText(), HasSubstr("cloudprovider_test_api_request_duration_seconds_count{"
                                       "request=\"things:Count\"} 2"));
  EXPECT_THAT(MetricsText(), HasSubstr("cloudprovider_test_api_request_errors_total{"
                                       "code=\"UNAVAILABLE\",request=\"things:Count\"} 1"));
}

TEST(RetryAfterHeaderTest, ReadsSecondsAndDates) {
  const auto read = [](const char* value) {
    return RetryAfterHeader({{"Retry-After", value}}, absl::UnixEpoch() + absl::Seconds(30));
  };
  EXPECT_EQ(read("7"), absl::Seconds(7));
  EXPECT_EQ(read("Thu, 01 Jan 1970 00:02:00 GMT"), absl::Seconds(90));
  EXPECT_EQ(read("Thu, 01 Jan 1970 00:00:00 GMT"), absl::ZeroDuration());
  EXPECT_EQ(read("18446744073709551615"), kMaxRetryAfter);
  EXPECT_EQ(read("-1"), std::nullopt);
  EXPECT_EQ(read("soon"), std::nullopt);
}

TEST(RateLimiterTest, AllowsABurstAndThenPaces) {
  absl::Time now = absl::UnixEpoch();
  RateLimiter limiter({.requests_per_second = 2, .burst = 2}, [&] { return now; });
  for (const int wait : {0, 0, 500, 1000}) {
    EXPECT_THAT(limiter.Reserve("a", absl::Seconds(1)), IsOkAndHolds(absl::Milliseconds(wait)));
  }
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(sdk::RetryAfter(limiter.Reserve("a", absl::Seconds(1)).status()), absl::Seconds(1.5));
  }
  limiter.SetLimits("free", {});
  for (int i = 0; i < 5; ++i) EXPECT_THAT(limiter.Reserve("free", absl::ZeroDuration()), IsOk());
  now += absl::Seconds(2);
  EXPECT_THAT(limiter.Reserve("a", absl::Seconds(1)), IsOkAndHolds(absl::ZeroDuration()));
}

TEST(RateLimiterTest, BacksOffTogetherAndRecovers) {
  absl::Time now = absl::UnixEpoch();
  RateLimiter limiter({.pause = {absl::Seconds(2), absl::Minutes(1)}}, [&] { return now; });
  const auto wait = [&] { return *limiter.Reserve("a", absl::Hours(1)); };
  const absl::Duration pause = limiter.OnThrottled("a", std::nullopt);
  EXPECT_LE(pause, absl::Seconds(2));
  EXPECT_EQ(limiter.OnThrottled("a", std::nullopt), pause);
  EXPECT_EQ(wait(), pause);
  EXPECT_EQ(wait(), pause + absl::Seconds(1));

  now += absl::Minutes(1);
  EXPECT_GE(limiter.OnThrottled("a", std::nullopt), absl::Seconds(2));
  now += absl::Minutes(1);
  limiter.OnAccepted("a");
  limiter.OnAccepted("a");
  EXPECT_EQ(wait() + wait(), absl::ZeroDuration());
}

}  // namespace
}  // namespace hawser::cloud
