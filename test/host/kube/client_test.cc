#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "hawser/base/metrics.h"
#include "host/kube/client/exchange.h"
#include "host/kube/client/rest_api.h"
#include "host/kube/client/service_account.h"
#include "test/host/kube/encode.h"
#include "test/host/kube/fake_server.h"
#include "test/support/net/certificate.h"
#include "test/support/status_matchers.h"

namespace hawser::kube {
namespace {

using testing::HasSubstr;

class RestClientTest : public FakeServerTest {
 protected:
  // The status that the request ends with; until then, an error that says so.
  std::shared_ptr<absl::Status> Start(Verb verb, RestClient* client = nullptr) {
    auto status = std::make_shared<absl::Status>(absl::InternalError("still waiting"));
    tasks_
        .Start((client != nullptr ? *client : *client_)
                   .Do({.verb = verb, .resource = "nodes", .name = "a"}))
        .Then([status](const absl::StatusOr<http::Response>& reply) { *status = reply.status(); });
    executor_.RunUntilIdle();
    return status;
  }

  const ObjectRef node_{Kind::kNode, "", "a", "uid-a"};
  TaskGroup tasks_;
};

TEST_F(RestClientTest, PatchesAndReturnsTheVersionInEitherEncoding) {
  Connect({.token = "t", .impersonation = {{"Impersonate-User", "u"}}});
  RestApi api(*client_);
  auto result = Capture(api.Patch({Kind::kService, "ns", "a b", "1"}, Subresource::kStatus, "{}"));
  EXPECT_EQ(sent_.back().line(),
            "PATCH https://api.test/api/v1/namespaces/ns/services/a%20b/status");
  EXPECT_EQ(sent_.back().header("Content-Type"), "application/strategic-merge-patch+json");
  EXPECT_EQ(sent_.back().header("Authorization"), "Bearer t");
  EXPECT_EQ(sent_.back().header("Impersonate-User"), "u");
  EXPECT_THAT(sent_.back().header("User-Agent"), testing::MatchesRegex("hawser/v.* test"));
  Reply(200, encode::Wrap("PartialObjectMetadata", encode::Meta("a", 42)),
        {{"Content-Type", kProtobuf}});
  EXPECT_THAT(*result, testing::Optional(IsOkAndHolds(testing::FieldsAre(42))));

  result = Capture(api.Patch(node_, Subresource::kNone, "{}"));
  Reply(200, R"({"metadata":{"resourceVersion":"43"}})");
  EXPECT_THAT(*result, testing::Optional(IsOkAndHolds(testing::FieldsAre(43))));
  EXPECT_THAT(
      MetricsText(),
      HasSubstr(R"(rest_client_requests_total{code="200",host="api.test",method="PATCH"})"));

  result = Capture(api.Patch(node_, Subresource::kNone, "{}"));
  Reply(200, "<html>");
  EXPECT_THAT(*result, testing::Optional(FailsWith("patch nodes a: the reply")));
}

TEST_F(RestClientTest, DeletesUnderGuardsAndNeverACollection) {
  RestApi api(*client_);
  Capture(api.Delete(node_, {7}));
  EXPECT_THAT(sent_.back().request.body,
              HasSubstr(R"("preconditions":{"resourceVersion":"7","uid":"uid-a"})"));
  for (const char* name : {"", "..", "a/status"}) {
    EXPECT_THAT(*Capture(api.Delete({Kind::kNode, "", name, "u"}, {7})),
                testing::Optional(FailsWith("not the name of an object")));
  }
  EXPECT_EQ(sent_.size(), 1U);
}

TEST_F(RestClientTest, DestroyingTheApiCancelsItsRequests) {
  auto api = std::make_unique<RestApi>(*client_);
  const auto result = Capture(api->Delete(node_, {7}));
  api.reset();
  executor_.RunFor(absl::Minutes(1));
  EXPECT_TRUE(sent_.back().cancelled);
  EXPECT_FALSE(result->has_value());
}

TEST_F(RestClientTest, ChoosesCodesByWhatTheCallerShouldDo) {
  using enum absl::StatusCode;
  const std::string invalid =
      R"({"kind":"Status","reason":"Invalid","details":{"causes":[{"field":)";
  const std::vector<std::tuple<int, std::string, absl::StatusCode>> cases = {
      {404, NotFoundBody("nodes", "a"), kNotFound},
      {404, NotFoundBody("nodes", "b"), kUnknown},
      {404, NotFoundBody("namespaces", "a"), kUnknown},
      {404, R"({"kind":"Status","reason":"NotFound","details":{}})", kUnknown},
      {404, "404 page not found", kUnknown},
      {502, NotFoundBody("nodes", "a"), kUnavailable},
      {409, R"({"kind":"Status","reason":"Conflict"})", kAborted},
      {409, R"({"kind":"Status","reason":"AlreadyExists"})", kAlreadyExists},
      {422, invalid + R"("metadata.uid"}]}})", kAborted},
      {422, invalid + R"("spec.providerID"}]}})", kInvalidArgument},
      {401, "", kUnauthenticated},
      {403, R"({"kind":"Status","details":7,"message":[]})", kPermissionDenied},
      {429, "", kResourceExhausted},
      {302, "", kUnknown},
  };
  for (const auto& [http_code, body, code] : cases) {
    const auto status = Start(Verb::kPatch);
    Reply(http_code, body);
    EXPECT_EQ(status->code(), code) << body << *status;
    EXPECT_THAT(*status, FailsWith("patch nodes a: "));
  }
  EXPECT_EQ(sent_.size(), cases.size());

  using encode::Bytes;
  const auto status = Start(Verb::kPatch);
  Reply(404,
        encode::Wrap("Status", Bytes(4, "NotFound") + Bytes(5, Bytes(1, "a") + Bytes(3, "nodes"))),
        {{"Content-Type", kProtobuf}});
  EXPECT_EQ(status->code(), kNotFound);
}

TEST_F(RestClientTest, LogsEachDenialOnce) {
  // What has been logged is remembered for the life of the process.
  static int run = 0;
  const auto deny = [&](Verb verb, const std::string& message) {
    Start(verb);
    Reply(403, nlohmann::json{{"kind", "Status"}, {"message", message}}.dump());
  };
  const std::string denial = absl::StrCat("forbidden: User \"u", ++run, "\" cannot do that");
  for (const Verb verb : {Verb::kPatch, Verb::kPatch, Verb::kDelete}) deny(verb, denial);
  deny(Verb::kUpdate, "admission webhook denied the request");
  EXPECT_EQ(log_.Count("{apiGroups: [''], resources: ['nodes'], verbs: ['patch']}"), 1);
  EXPECT_EQ(log_.Count("RBAC"), 2);
}

TEST_F(RestClientTest, HonoursRetryAfterWhileItsTimeLasts) {
  const auto status = Start(Verb::kPatch);
  Reply(429, "", {{"Retry-After", "20"}});
  executor_.RunFor(absl::Seconds(19));
  EXPECT_EQ(sent_.size(), 1U);
  executor_.RunFor(absl::Seconds(1));
  ASSERT_EQ(sent_.size(), 2U);
  EXPECT_EQ(sent_.back().request.timeout, absl::Seconds(10));
  Reply(503, "", {{"Retry-After", "20"}});
  EXPECT_THAT(*status, FailsWith("HTTP 503"));
}

TEST_F(RestClientTest, RepeatsOnlyAReadAfterABrokenConnection) {
  const auto write = Start(Verb::kPatch);
  End(absl::UnavailableError("reset"));
  EXPECT_THAT(*write, FailsWith("reset"));
  const auto read = Start(Verb::kGet);
  for (int i = 0; i < 11; ++i) {
    EXPECT_THAT(*read, FailsWith("still waiting"));
    End(absl::UnavailableError("reset"));
    executor_.RunFor(absl::Seconds(1));
  }
  EXPECT_THAT(*read, FailsWith("reset"));
}

TEST_F(RestClientTest, KeepsToItsRateButForWatches) {
  Connect({}, {.qps = 2, .burst = 3});
  for (int i = 0; i < 6; ++i) Start(Verb::kGet);
  EXPECT_EQ(sent_.size(), 3U);
  Start(Verb::kWatch);
  EXPECT_EQ(sent_.size(), 4U);
  executor_.RunFor(absl::Seconds(1));
  EXPECT_EQ(sent_.size(), 6U);
}

TEST_F(RestClientTest, FollowsATokenFile) {
  ScopedFolder folder;
  Connect({.token_file = folder.Write("token", "first\n")});
  const auto token_after = [&](const char* content, int seconds) {
    folder.Write("token", content);
    executor_.RunFor(absl::Seconds(seconds));
    Start(Verb::kGet);
    return sent_.back().header("Authorization");
  };
  EXPECT_EQ(token_after("first\n", 0), "Bearer first");
  EXPECT_EQ(token_after("second", 49), "Bearer first");
  EXPECT_EQ(token_after("second", 1), "Bearer second");
  EXPECT_EQ(token_after("", 50), "Bearer second");
  EXPECT_EQ(token_after("third", 0), "Bearer second");
  Reply(401);
  EXPECT_EQ(sent_.back().header("Authorization"), "Bearer third");
}

TEST_F(RestClientTest, TakesNewCertificateFilesOnlyAsAPair) {
  const TestCertificate first = MakeCertificate("first");
  const TestCertificate second = MakeCertificate("second");
  ScopedFolder folder;
  Connect({.tls = {.certificate_pem = first.certificate,
                   .certificate_file = folder.Write("tls.crt", second.certificate),
                   .key_pem = first.key,
                   .key_file = folder.Write("tls.key", first.key)}});
  Start(Verb::kGet);
  EXPECT_FALSE(http_->tls);
  folder.Write("tls.key", second.key);
  executor_.RunFor(absl::Seconds(10));
  Start(Verb::kGet);
  EXPECT_EQ(http_->tls.value_or(http::TlsOptions()).key_pem, second.key);
}

class ServiceAccountTest : public RestClientTest {
 protected:
  void Issue(const std::string& token) {
    EXPECT_EQ(sent_.back().line(), "POST " + accounts_ + "/worker/token");
    Reply(201, R"({"status":{"token":")" + token + R"("}})");
  }

  const std::string accounts_ = "https://api.test/api/v1/namespaces/kube-system/serviceaccounts";
  std::unique_ptr<Credentials> credentials_ = ServiceAccountCredentials(*client_, "worker");
  RestClient worker_{*connection_, {.credentials = credentials_.get()}};
};

TEST_F(ServiceAccountTest, MakesTheAccountAndRenewsItsTokenInTheBackground) {
  Start(Verb::kPatch, &worker_);
  Start(Verb::kPatch, &worker_);
  ASSERT_EQ(sent_.size(), 1U);
  Reply(404, NotFoundBody("serviceaccounts", "worker"));
  EXPECT_EQ(sent_.back().line(), "POST " + accounts_);
  Reply(409, R"({"kind":"Status","reason":"AlreadyExists"})");
  Issue("one");
  ASSERT_EQ(sent_.size(), 5U);
  EXPECT_EQ(sent_.back().header("Authorization"), "Bearer one");

  executor_.RunFor(absl::Minutes(48));
  Start(Verb::kPatch, &worker_);
  ASSERT_EQ(sent_.size(), 7U);
  EXPECT_EQ(sent_.back().header("Authorization"), "Bearer one");
  End(http::Response{200}, &sent_[5]);
  Issue("two");

  executor_.RunFor(absl::Minutes(1));
  Start(Verb::kPatch, &worker_);
  EXPECT_EQ(sent_.back().header("Authorization"), "Bearer two");
  Reply(401);
  Reply(200);
  Issue("three");
  EXPECT_EQ(sent_.back().header("Authorization"), "Bearer three");
}

TEST_F(ServiceAccountTest, AMissingAccountIsNotAMissingNode) {
  const auto status = Start(Verb::kDelete, &worker_);
  Reply(200);
  Reply(404, NotFoundBody("serviceaccounts", "worker"));
  EXPECT_TRUE(absl::IsUnauthenticated(*status)) << *status;
}

TEST_F(ServiceAccountTest, TheWaitForATokenCountsTowardsTheDeadline) {
  const auto status = Start(Verb::kDelete, &worker_);
  executor_.RunFor(absl::Seconds(30));
  EXPECT_THAT(*status, FailsWith("waiting for credentials"));
}

TEST_F(RestClientTest, AStreamPausesWhileTheExecutorIsBehind) {
  Exchange exchange(executor_, *http_, {}, true);
  const std::string half(Exchange::kWindow / 2, 'x');
  EXPECT_EQ(sent_.back().request.on_data({200}, half), http::Flow::kContinue);
  EXPECT_EQ(sent_.back().request.on_data({200}, half), http::Flow::kPause);
  EXPECT_EQ(exchange.Take().bytes.size(), Exchange::kWindow);
  EXPECT_EQ(sent_.back().resumptions, 1);
}

}  // namespace
}  // namespace hawser::kube
