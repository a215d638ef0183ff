// The routes and who may use them, against a scripted API server.
#include "host/serving/routes.h"

#include <memory>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "host/serving/x509.h"
#include "test/support/status_matchers.h"

namespace hawser::serving {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// The token "good" is alice's, and she alone may do anything.
class ScriptedCluster final : public kube::BlockingClient {
 public:
  absl::StatusOr<json> Do(kube::Request request) override {
    ++requests;
    if (!failure.ok()) return failure;
    if (request.resource == "configmaps") return json{{"data", config_map}};
    last_spec = json::parse(request.body)["spec"];
    if (request.resource == "subjectaccessreviews") {
      return json{{"status", {{"allowed", last_spec["user"] == "alice"}}}};
    }
    const json user = {{"username", "alice"}, {"uid", "1"}, {"extra", {{"k", {"v"}}}}};
    return json{{"status", {{"authenticated", last_spec["token"] == "good"}, {"user", user}}}};
  }
  void Shutdown() override {}

  int requests = 0;
  absl::Status failure;
  json config_map = json::object();
  json last_spec;
};

class RoutesTest : public testing::Test {
 protected:
  void SetUp() override { Restart(); }

  void Restart() {
    trust = ClientTrust::Create(options.authentication, &cluster).value();
    access = std::make_unique<Access>(options, *trust, &cluster, &cluster);
    routes = std::make_unique<Routes>(
        options,
        Sources{
            .readiness = {{"plugins", [this] { return ready; }}},
            .status = [] { return json{{"name", "\xff"}}; },
            .plugin_metrics =
                [] { return std::vector<PluginMetrics>{{"bad", "lost 1\n?"}, {"ok", "kept 1"}}; }},
        *access);
  }

  static Request As(const std::string& token, const std::string& path) {
    Request request{.method = "GET", .path = path};
    if (!token.empty()) request.headers = {{"authorization", "bearer " + token}};
    return request;
  }
  Response Get(const std::string& token, const std::string& path, const std::string& query = "") {
    Request request = As(token, path);
    request.query = query;
    return routes->Handle(request);
  }

  host::Options options;
  ScriptedCluster cluster;
  absl::Status ready;
  std::unique_ptr<ClientTrust> trust;
  std::unique_ptr<Access> access;
  std::unique_ptr<Routes> routes;
};

TEST_F(RoutesTest, HealthReadsAsKubernetes) {
  EXPECT_EQ(Get("", "/readyz").body, "ok");
  EXPECT_EQ(Get("", "/healthz", "verbose").body, "[+]ping ok\nhealthz check passed\n");
  ready = absl::UnavailableError("private");
  EXPECT_EQ(Get("", "/readyz").status, 500);
  EXPECT_EQ(Get("", "/readyz").body,
            "[+]ping ok\n[-]plugins failed: reason withheld\nreadyz check failed\n");
  EXPECT_EQ(Get("", "/readyz", "exclude=x%2Cplugins").status, 200);
  EXPECT_EQ(Get("", "/livez").status, 200);
  EXPECT_EQ(cluster.requests, 0);
  EXPECT_EQ(Get("good", "/readyz/ping").status, 200);
  EXPECT_EQ(Get("good", "/readyz/plugins").status, 500);
  EXPECT_THAT(Get("good", "/metrics/slis").body,
              AllOf(HasSubstr("kubernetes_healthcheck{name=\"plugins\",type=\"readyz\"} 0\n"),
                    Not(HasSubstr("process_cpu"))));
}

TEST_F(RoutesTest, OnlyProbesSkipTheWorkers) {
  options.authorization.always_allow_paths.emplace_back("/met*");
  Restart();
  EXPECT_TRUE(routes->IsQuick(As("", "/livez")));
  EXPECT_FALSE(routes->IsQuick(As("good", "/livez")));
  EXPECT_FALSE(routes->IsQuick(As("", "/livez/ping")));
  EXPECT_FALSE(routes->IsQuick(As("", "/metrics")));
  EXPECT_EQ(Get("", "/metrics").status, 200);
  EXPECT_EQ(Get("", "/metrics/../status").status, 404);
}

TEST_F(RoutesTest, PassesTheWholeUserOnAndRemembersAnswers) {
  EXPECT_EQ(Get("good", "/status").body, "{\"name\":\"\uFFFD\"}\n");
  EXPECT_EQ(cluster.last_spec, json::parse(R"({"user": "alice", "uid": "1", "extra": {"k": ["v"]},
      "groups": ["system:authenticated"],
      "nonResourceAttributes": {"path": "/status", "verb": "get"}})"));
  for (int i = 0; i < 300; ++i) EXPECT_EQ(Get(absl::StrCat("\xff", i), "/healthz").status, 401);
  cluster.requests = 0;
  EXPECT_EQ(Get("good", "/status").status, 200);
  EXPECT_EQ(cluster.requests, 0);
}

TEST_F(RoutesTest, AnswersExpire) {
  options.authentication.token_cache_ttl = absl::ZeroDuration();
  Restart();
  EXPECT_EQ(Get("good", "/status").status, 200);
  EXPECT_EQ(Get("good", "/status").status, 200);
  EXPECT_EQ(cluster.requests, 3);
}

TEST_F(RoutesTest, AFailedReviewAdmitsNobodyAndIsForgotten) {
  cluster.failure = absl::UnauthenticatedError("the host's own token is private");
  EXPECT_EQ(Get("good", "/status").status, 500);
  EXPECT_THAT(Get("", "/status").body,
              AllOf(HasSubstr("SubjectAccessReview failed"), Not(HasSubstr("private"))));
  cluster.failure = absl::OkStatus();
  EXPECT_EQ(Get("good", "/status").status, 200);
  EXPECT_EQ(Get("", "/status").status, 403);
}

TEST_F(RoutesTest, CertificatesWaitForTheLookUpAndSurviveABadOne) {
  const PemPair pem = MakeSelfSigned("DNS:localhost", KeyType::kEcdsa).value();
  Request request = As("", "/healthz");
  request.client_chain = Certificates::FromPem(pem.certificate).value();
  EXPECT_EQ(routes->Handle(request).status, 401);
  ASSERT_THAT(trust->LookUp(), IsOk());
  EXPECT_EQ(routes->Handle(request).status, 200);  // No CA, so anonymous.

  cluster.config_map["client-ca-file"] = pem.certificate;
  ASSERT_THAT(trust->LookUp(), IsOk());
  EXPECT_EQ(routes->Handle(request).status, 401);  // Trusted, but only as a server.
  cluster.config_map["requestheader-allowed-names"] = "[broken";
  EXPECT_THAT(trust->LookUp(), FailsWith("requestheader-allowed-names"));
  EXPECT_NE(trust->get().client_authorities, nullptr);
}

TEST_F(RoutesTest, APluginsBadMetricsCostOnlyItsOwn) {
  EXPECT_EQ(Get("good", "/metrics").status, 200);
  EXPECT_THAT(Get("good", "/metrics").body,
              AllOf(HasSubstr("\nkept{plugin=\"ok\"} 1\n"), Not(HasSubstr("lost")),
                    HasSubstr("\nhawser_plugin_metrics_errors_total{plugin=\"ok\"} 0\n"),
                    HasSubstr("\nhawser_plugin_metrics_errors_total{plugin=\"bad\"} "),
                    HasSubstr("\nprocess_resident_memory_bytes ")));
}

TEST_F(RoutesTest, TheSettingsShowWhatHoldsBackRepairsOrEvictsPods) {
  options.controllers.drift_report_only = true;
  options.controllers.taint_out_of_service = true;
  Restart();
  EXPECT_THAT(Get("good", "/configz").body, AllOf(HasSubstr(R"("DriftReportOnly":true)"),
                                                  HasSubstr(R"("TaintOutOfService":true)"),
                                                  HasSubstr(R"("PluginDownGrace":"30s")")));
}

TEST_F(RoutesTest, WithoutProfilingTheLogLevelIsNotServed) {
  options.serving.profiling = false;
  Restart();
  Request request = As("good", "/debug/flags/v");
  EXPECT_EQ(routes->Handle(request).status, 404);
  request.method = "PUT";
  request.body = "3";
  EXPECT_EQ(routes->Handle(request).status, 405);
}

}  // namespace
}  // namespace hawser::serving
