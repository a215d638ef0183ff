// What status, doctor and bundle make of what they see.
#include "absl/algorithm/container.h"
#include "gmock/gmock.h"

#include "hawser/base/yaml.h"
#include "host/ctl/bundle/scrubber.h"
#include "host/ctl/doctor/checks.h"
#include "host/ctl/doctor/rights.h"
#include "host/ctl/plan/report.h"
#include "host/ctl/status/summary.h"
#include "host/kube/model/timestamp.h"
#include "test/host/fakes/fake_cluster.h"
#include "test/host/fakes/fake_plugin.h"
#include "test/support/fake_executor.h"

namespace hawser::host::ctl {
namespace {

TEST(PageTest, ATableAlignsWrapsAndEscapes) {
  Page page(/*colour=*/false, /*width=*/40);
  page.Table({"NAME", "WHY"}, {{{"näme\n"}, {"one two three four five six seven eight"}}, {{"b"}}});
  EXPECT_EQ(page.text(),
            "NAME    WHY\n"
            "näme\\n  one two three four five six\n"
            "        seven eight\n"
            "b\n");
}

TEST(PageTest, ADocumentOfAnotherShapeIsNotASuccess) {
  const Json odd =
      Json::parse(R"({"objects": 3, "findings": [1], "problems": {"a": []}, "leader": []})");
  Page page;
  RenderPlan(odd, page);
  RenderFindings(odd, page);
  RenderStatusAt(odd, absl::UnixEpoch(), page);
  EXPECT_EQ(PlanExitCode(odd), 1);
}

TEST(SummaryTest, OthersServicesAndStaleEventsAreNoProblem) {
  kube::Store<kube::Node> nodes;
  kube::Store<kube::Service> services;
  nodes.Put(ReadyNode("mended"));
  nodes.Put(JoiningNode("again"));
  kube::Service others = LoadBalancerService("others");
  others.spec.load_balancer_class = "example.com/lb";
  services.Put(others);
  const Json events = Json::parse(R"([
      {"involvedObject": {"uid": "uid-mended"}, "reason": "FailedToInitialize"},
      {"involvedObject": {"uid": "its-predecessor", "name": "again"}, "reason": "FailedToInitialize"}])");
  const Json problems = Summarize({nodes, services, nullptr, events})["problems"];
  ASSERT_EQ(problems.size(), 1);
  EXPECT_EQ(problems[0]["name"], "again");
  EXPECT_EQ(problems[0]["state"], "waiting");
}

TEST(RivalsTest, APredecessorsLeaseIsARivalUnlessTheLeaderHoldsIt) {
  FakeExecutor executor;
  FakePlugin plugin(executor, "a");
  plugin.declared.mutable_predecessor_lease()->set_namespace_("kube-system");
  plugin.declared.mutable_predecessor_lease()->set_name("odd");
  plugin.Start();
  const auto lease = [&](const char* name, const char* holder) {
    return Json{
        {"metadata", {{"namespace", "kube-system"}, {"name", name}}},
        {"spec", {{"holderIdentity", holder}, {"renewTime", kube::Timestamp(executor.WallNow())}}}};
  };
  const auto rivals = [&](const char* holder) {
    return FindRivals(Json::array({lease("cloud-controller-manager", "us"), lease("odd", holder)}),
                      {}, {&plugin}, executor.WallNow())
        .size();
  };
  EXPECT_EQ(rivals("us"), 0);
  EXPECT_EQ(rivals(""), 0);
  EXPECT_EQ(rivals("them"), 1);
}

TEST(RightsTest, TheyFollowTheFlags) {
  const auto needs = [](std::vector<std::string> flags, const std::string& user,
                        const std::string& what) {
    flags.emplace_back("--cloud-provider=x");
    return absl::c_any_of(RightsNeeded(*ParseOptions(flags), {}, "me"), [&](const Right& right) {
      return right.user == user && right.Describe() == what;
    });
  };
  EXPECT_TRUE(needs({}, "me", "delete nodes"));
  EXPECT_FALSE(needs({"--controllers=service"}, "me", "delete nodes"));
  EXPECT_FALSE(needs({"--use-service-account-credentials"}, "me", "delete nodes"));
  EXPECT_TRUE(needs({"--use-service-account-credentials"},
                    "system:serviceaccount:kube-system:node-controller", "delete nodes"));
  EXPECT_TRUE(needs({"--leader-elect-resource-name=l"}, "me", "update leases l in kube-system"));
  EXPECT_FALSE(needs({"--leader-elect=false"}, "me", "create leases in kube-system"));
}

TEST(RightsTest, AUsersNameStaysTextInYaml) {
  const std::string user = "a\"}\nkind: Group";
  const std::string yaml = RolesYaml({{.verb = "list", .resource = "nodes", .user = user}});
  const Json binding = JsonFromYaml(*ParseYaml(yaml.substr(yaml.rfind("---"))));
  EXPECT_EQ(binding["subjects"][0]["name"], user);
}

TEST(ScrubberTest, SecretsGoAndTheRestStays) {
  Scrubber scrubber;
  scrubber.HideArgument("--key=MARKED-one");
  scrubber.HideArgument("MARKED-two");
  scrubber.HideArgument("--on=true");
  scrubber.HideIfSensitive("example.com/Access-Key", "MARKED\n\"three\"");
  scrubber.HideIfSensitive("example.com/subnet", "subnet-1");
  const std::pair<std::string, std::string> cases[] = {
      {"MARKED-one, MARKED-two", "[redacted], [redacted]"},
      {R"(bad value "MARKED\n\"three\"")", R"(bad value "[redacted]")"},
      {"at https://me:MARKED@example.com/a", "at https://[redacted]example.com/a"},
      {"?X-Signature=MARKED&b=1", "?X-Signature=[redacted]&b=1"},
      {R"({"client_secret": "MARKED"})", R"({"client_secret": "[redacted]"})"},
      {"Bearer MARKED-MARKED-1 failed", "Bearer [redacted] failed"},
      {"got eyJhbGciOiJSUzI1.MARKED.MARKED", "got [redacted]"},
      {"a -----BEGIN EC PRIVATE KEY-----\nMARKED", "a [redacted]"},
      {"true: subnet-1: the token has expired", "true: subnet-1: the token has expired"},
  };
  for (const auto& [text, want] : cases) EXPECT_EQ(scrubber.Scrub(text), want);
}

}  // namespace
}  // namespace hawser::host::ctl
