#include <string>

#include "gtest/gtest.h"

#include "plugins/gcp/api/errors.h"
#include "plugins/gcp/config/config.h"
#include "plugins/gcp/endpoint_groups/spec.h"
#include "plugins/gcp/load_balancers/spec.h"
#include "test/support/cloud/docs.h"

namespace hawser::gcp {
namespace {

TEST(ManualTest, HasTheTables) {
  EXPECT_TRUE(DocsHold("docs/providers/gcp.md", "global", ConfigKeys().Markdown("global")));
  EXPECT_TRUE(DocsHold("docs/providers/gcp.md", "annotations", lb::Annotations().Markdown()));
}

TEST(LinkTest, EachSpellingIsTheSameLink) {
  const Link want = {"p", "zones/z-1-a", "instances", "n"};
  for (const char* text :
       {"zones/z-1-a/instances/n", "/zones/z-1-a/instances/n", "projects/p/zones/z-1-a/instances/n",
        "https://www.googleapis.com/compute/v1/projects/p/zones/z-1-a/instances/n",
        "https://compute.example.com/compute/beta/projects/p/zones/z-1-a/instances/n"}) {
    EXPECT_EQ(Link::Parse(text, "p"), want) << text;
  }
  for (const char* text : {"", "n", "instances/n", "zones/../instances/n", "global/networks/a&b",
                           "folders/p/global/networks/n"}) {
    EXPECT_EQ(Link::Parse(text, "p"), std::nullopt) << text;
  }
}

TEST(LinkTest, APathKeepsTextAsText) {
  EXPECT_EQ((Link{"a.com:p", "zones/../x?", "disks", ".."}).Path(),
            "projects/a.com%3Ap/zones/..%2Fx%3F/disks/%2E%2E");
}

TEST(ErrorsTest, OnlyTheApisOwnWordMeansAbsent) {
  const Json api = R"({"error": {"errors": [{"reason": "notFound"}]}})"_json;
  EXPECT_TRUE(IsAbsent(JudgeReply({.status = 404}, JsonView(api)).status));
  EXPECT_FALSE(IsAbsent(JudgeReply({.status = 404}, JsonView()).status));
}

TEST(ErrorsTest, AnOperationWithAnErrorAndNoStatusHasFailed) {
  const Json operation = R"({"error": {"errors": [{"code": "NEW"}]}})"_json;
  EXPECT_EQ(JudgeOperation(JsonView(operation)).status.code(), absl::StatusCode::kUnavailable);
}

TEST(EndpointGroupNameTest, IsIngressGces) {
  pb::Service service;
  service.set_namespace_("namespace");
  service.set_name("name");
  EXPECT_EQ(neg::DefaultName("0123456789abcdef", service, 80),
            "k8s1-01234567-namespace-name-80-5104b449");
  service.set_namespace_(std::string(63, 'n'));
  service.set_name(std::string(30, 's'));
  EXPECT_EQ(neg::DefaultName("0123456789abcdef", service, 8080),
            "k8s1-01234567-nnnnnnnnnnnnnnnnnnnnnnnnn-ssssssssssss-8-d965e4db");
}

}  // namespace
}  // namespace hawser::gcp
