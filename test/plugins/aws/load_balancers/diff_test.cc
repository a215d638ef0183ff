#include "plugins/aws/load_balancers/removal/diff.h"

#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "test/plugins/aws/load_balancers/model.h"
#include "test/support/status_matchers.h"

namespace hawser::aws::lb {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

pb::Service Nlb(StringMap annotations = {}) {
  annotations["type"] = "nlb";
  return MakeService(annotations);
}

TEST(ClassicDiffTest, NodesAdmitANewGroupBeforeItIsAttachedAndTheOldOneGoesLast) {
  Model model;
  model.groups["sg-own"] = {.id = "sg-own"};
  model.Ensure(MakeService());
  EXPECT_THAT(Summary(model.Ensure(MakeService({{"security-groups", "sg-own"}}))),
              ElementsAre("update SecurityGroup", "update LoadBalancer", "update SecurityGroup",
                          "update SecurityGroup", "delete SecurityGroup"));
  EXPECT_EQ(model.groups["sg-nodes"].rules,
            (Rules{{AllTraffic("sg-nodes"), ""}, {AllTraffic("sg-own"), ""}}));
}

TEST(ClassicDiffTest, ARuleFromATaggedExtraGroupIsAcceptedAndLaterRevoked) {
  Model model;
  model.groups["sg-own"] = {.id = "sg-own"};
  model.groups["sg-extra"] = {.id = "sg-extra", .in_cluster = true};
  const std::string empty = model.Dump();
  model.groups["sg-nodes"].rules[AllTraffic("sg-extra")] = "";
  const pb::Service service =
      MakeService({{"security-groups", "sg-own"}, {"extra-security-groups", "sg-extra"}});
  model.Ensure(service);
  EXPECT_FALSE(model.groups["sg-nodes"].rules.contains(AllTraffic("sg-own")));
  model.Delete(service);
  EXPECT_EQ(model.Dump(), empty);
}

TEST(ClassicDiffTest, AGroupOfAnotherClusterIsNotAdopted) {
  Model model;
  model.groups["sg-1"] = {
      "sg-1", absl::StrCat("k8s-elb-", kTestBalancer), {{"kubernetes.io/cluster/c1", "shared"}}};
  EXPECT_THAT(model.PlanEnsure(MakeService()), FailsWith("is not this cluster's"));
  EXPECT_THAT(Summary(model.Delete(MakeService())), IsEmpty());
}

TEST(ClassicDiffTest, FailedDiscoveryDoesNotStopTargets) {
  Model model;
  model.Ensure(MakeService());
  model.around.chosen_subnets = absl::UnavailableError("no subnets");
  model.around.backends.instances.insert("i-3");
  const Plan plan = model.PlanEnsure(MakeService()).value();
  EXPECT_THAT(Summary(plan), ElementsAre("create Targets"));
  EXPECT_THAT(plan.problem, FailsWith("no subnets"));
}

TEST(V2DiffTest, AnUndecidedNodeFollowsItsListenerAndJoinsNoOther) {
  Model model;
  model.Ensure(Nlb());
  model.around.backends.instances = {"i-1"};
  model.around.backends.undecided = {"i-2", "i-3"};
  model.Ensure(WithLocalPolicy(MakeService({{"type", "nlb"}}, {80, 443})));
  const auto targets = [&](int port) {
    return model.elbv2.GroupByArn(model.elbv2.listeners[port].target_groups[0])->targets;
  };
  EXPECT_EQ(targets(80), (v2::Targets{{"i-1", 30080}, {"i-2", 30080}}));
  EXPECT_EQ(targets(443), (v2::Targets{{"i-1", 30443}}));
}

TEST(V2DiffTest, TrafficDoesNotMoveToAGroupThatLacksItsAttributes) {
  Model model;
  const pb::Service service = Nlb({{"target-group-attributes", "proxy_protocol_v2.enabled=true"}});
  model.Ensure(service);
  const auto before = model.elbv2.listeners[80].target_groups;
  const Plan plan = model.PlanEnsure(WithLocalPolicy(service)).value();
  ASSERT_EQ(Summary(plan).at(1), "update TargetGroupAttributes");
  EXPECT_FALSE(model.Run(plan, {.step = 1}).ok());
  EXPECT_EQ(model.elbv2.listeners[80].target_groups, before);
}

TEST(V2DiffTest, TargetsGoAHundredToACall) {
  Model model;
  model.Ensure(Nlb());
  for (int n = 3; n <= 203; ++n) model.around.backends.instances.insert(absl::StrCat("i-", n));
  EXPECT_THAT(Summary(model.Ensure(Nlb())),
              ElementsAre("create Targets", "create Targets", "create Targets"));
}

TEST(V2DiffTest, AGroupThatAnotherLoadBalancerUsesIsLeftAlone) {
  Model model;
  model.Ensure(Nlb());
  model.elbv2.listeners.clear();
  model.elbv2.target_groups.begin()->second.balancers = {"another"};
  model.elbv2.target_groups.begin()->second.ours = false;
  model.around.backends.instances = {"i-9"};
  const Plan plan = model.PlanEnsure(Nlb()).value();
  EXPECT_THAT(Summary(plan), IsEmpty());
  EXPECT_THAT(plan.problem, FailsWith("another load balancer"));
}

TEST(V2DiffTest, ABadTimeoutStopsOnlyACreation) {
  Model model;
  const pb::Service bad = Nlb({{"healthcheck-timeout", "500"}});
  EXPECT_THAT(model.PlanEnsure(bad), FailsWith("healthcheck-timeout"));
  model.Ensure(Nlb());
  const Plan plan = model.Ensure(bad);
  EXPECT_THAT(Summary(plan), IsEmpty());
  EXPECT_THAT(Reasons(plan.notices), ElementsAre(kAnnotationIgnored));
}

TEST(V2DiffTest, AllDriftIsOneWarningUntilTheServiceOptsIn) {
  Model model;
  model.Ensure(Nlb());
  model.around.chosen_subnets = {"subnet-a2", "subnet-b"};
  StringMap annotations = {{"healthcheck-timeout", "20"}, {"additional-resource-tags", "a=1"}};
  const Plan left = model.Ensure(Nlb(annotations));
  EXPECT_THAT(Summary(left), IsEmpty());
  EXPECT_THAT(Reasons(left.notices), ElementsAre(kLoadBalancerDrift));

  annotations[kReconcileDriftAnnotation] = "true";
  model.Ensure(Nlb(annotations));
  annotations.erase(kReconcileDriftAnnotation);
  EXPECT_THAT(model.Ensure(Nlb(annotations)).notices, IsEmpty());
}

TEST(RemovalDiffTest, AGroupThatSomethingElseUsesStaysWithItsRules) {
  Model model;
  model.Ensure(MakeService());
  const removal::Observed observed{.classic = model.elb.balancer,
                                   .groups = std::make_shared<SecurityGroups>(model.groups),
                                   .borrowed_groups = {absl::StrCat("k8s-elb-", kTestBalancer)}};
  const Plan plan =
      removal::Diff(ParseForDeletion(MakeService(), model.settings, "kubernetes"), observed)
          .value();
  EXPECT_THAT(Summary(plan), ElementsAre("delete LoadBalancer"));
  EXPECT_THAT(Reasons(plan.notices), ElementsAre(kResourceKept));
}

}  // namespace
}  // namespace hawser::aws::lb
