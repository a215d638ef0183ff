// What a simulator cannot show: a fixed clock, replies that are not the cloud's, and the manual.
#include <memory>

#include "gtest/gtest.h"

#include "plugins/tencent/api/cluster.h"
#include "plugins/tencent/load_balancers/spec.h"
#include "test/support/cloud/docs.h"
#include "test/support/cloud/fake_transport.h"

namespace hawser::tencent {
namespace {

absl::StatusOr<Instances> LookUp(const http::Response& reply) {
  const auto api = std::make_shared<cloud::ApiClient>(
      std::make_shared<FakeTransport>(std::vector<FakeTransport::Reply>{reply}),
      cloud::ApiClientOptions{.provider = "tencent", .max_attempts = 1});
  const Cluster cluster({}, Client(api, {.endpoint = "http://127.0.0.1"}, nullptr));
  return cluster.InstancesById(sdk::CallContext(), {"ins-00000001"});
}

// The signatures are those of Tencent's Python SDK, for the seconds around a midnight in UTC.
TEST(SignerTest, UsesTheDateInUtc) {
  const auto sign = [](int64_t seconds) {
    return Authorization({"AKIDexample", "secret"}, "cvm", "cvm.tencentcloudapi.com", "{}",
                         absl::FromUnixSeconds(seconds));
  };
  EXPECT_EQ(sign(1767225599),
            "TC3-HMAC-SHA256 Credential=AKIDexample/2025-12-31/cvm/tc3_request, "
            "SignedHeaders=content-type;host, "
            "Signature=80fd1216a0425fd2736e182280c15e5c6d0cee3b50dae356f895cb6fe46f0050");
  EXPECT_EQ(sign(1767225600),
            "TC3-HMAC-SHA256 Credential=AKIDexample/2026-01-01/cvm/tc3_request, "
            "SignedHeaders=content-type;host, "
            "Signature=2ebca7a0c512126f7ee7160558099dd01bff6ebfe3d47e9176dacc8f60e19251");
}

TEST(ClientTest, OnlyACompleteReplyProvesAbsence) {
  const std::string empty = R"({"Response": {"RequestId": "r", "TotalCount": 0}})";
  const absl::StatusOr<Instances> none = LookUp({.status = 200, .body = empty});
  ASSERT_TRUE(none.ok()) << none.status();
  EXPECT_TRUE(none->empty());

  EXPECT_TRUE(absl::IsUnavailable(LookUp({.status = 404, .body = empty}).status()));
  for (const char* body : {
           "",
           "<html>",
           "[]",
           R"({"Response": {}})",
           R"({"Response": {"RequestId": "r"}})",
           R"({"Response": {"RequestId": "r", "InstanceSet": []}})",
           R"({"Response": {"RequestId": "r", "TotalCount": 1, "InstanceSet": null}})",
           R"({"Response": {"RequestId": "r", "TotalCount": -1}})",
           R"({"Response": {"RequestId": "r", "TotalCount": 1, "InstanceSet": [{}]}})",
           R"({"Response": {"RequestId": "r", "TotalCount": 0, "Error": {}}})",
       }) {
    EXPECT_FALSE(LookUp({.status = 200, .body = body}).ok()) << body;
  }
}

TEST(ManualTest, HasTheTables) {
  EXPECT_TRUE(DocsHold("docs/providers/tencent.md", "config", ConfigKeys().Markdown("")));
  EXPECT_TRUE(DocsHold("docs/providers/tencent.md", "annotations", lb::Annotations().Markdown()));
}

}  // namespace
}  // namespace hawser::tencent
