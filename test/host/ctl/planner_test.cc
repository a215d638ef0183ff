#include "host/ctl/plan/planner.h"

#include "gmock/gmock.h"

#include "hawser/base/log.h"
#include "host/ctl/plan/fields.h"
#include "host/ctl/plan/report.h"
#include "host/kube/model/names.h"
#include "test/host/fakes/fake_cluster.h"
#include "test/host/fakes/fake_plugin.h"
#include "test/support/fake_executor.h"
#include "test/support/status_matchers.h"

namespace hawser::host::ctl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

struct PlannerTest : testing::Test {
  PlannerTest() {
    SetLogSinkForTest([](absl::string_view /*line*/) {});
    copy.nodes.BeginList();
    copy.services.BeginList();
    copy.volumes.BeginList();
    a.Start();
    b.Start();
    AddMachine("one");
  }
  ~PlannerTest() override { SetLogSinkForTest(nullptr); }

  void AddMachine(const std::string& name) {
    copy.nodes.Put(ReadyNode(name));
    a.SetInstance(name, pb::INSTANCE_STATE_RUNNING);
  }

  absl::Status Run() {
    copy.nodes.EndList();
    copy.services.EndList();
    copy.volumes.EndList();
    Planner planner(executor, copy, {&a, &b}, [](const std::string& /*activity*/) {});
    absl::Status status = absl::UnknownError("it never ended");
    TaskGroup tasks;
    tasks.Start(planner.Run(settings, executor.Now() + absl::Minutes(10)))
        .Then([&status](absl::Status ended) { status = std::move(ended); });
    executor.RunFor(absl::Minutes(11));
    plan = planner.ledger().Document();
    return status;
  }

  std::string Text() {
    EXPECT_THAT(Run(), IsOk());
    Page page;
    RenderPlan(plan, page);
    return page.text();
  }

  FakeExecutor executor;
  FakePlugin a{executor, "a"};
  FakePlugin b{executor, "b"};
  ClusterCopy copy;
  ManagerSettings settings{.node = NodeControllerSettings(),
                           .lifecycle = LifecycleControllerSettings(),
                           .service = ServiceControllerSettings{.policy = {.default_plugin = 0}},
                           .route = RouteControllerSettings{{*Cidr::Parse("10.0.0.0/16")}}};
  Json plan;
};

TEST_F(PlannerTest, ASettledClusterHasNoChanges) {
  EXPECT_THAT(Text(), HasSubstr("No changes."));
  EXPECT_EQ(PlanExitCode(plan), 0);
}

TEST_F(PlannerTest, AJoiningNodeIsRoutedAndBalancedInOneDryRunEachHoweverSlowTheCloud) {
  a.latency = absl::Seconds(20);
  kube::Node node = JoiningNode("two");
  node.pod_cidrs = {"10.0.2.0/24"};
  copy.nodes.Put(node);
  a.SetInstance("two", pb::INSTANCE_STATE_RUNNING);
  copy.services.Put(LoadBalancerService("web"));

  EXPECT_THAT(Text(), HasSubstr("+ providerID: a://two"));

  EXPECT_EQ(PlanExitCode(plan), 2);
  ASSERT_EQ(a.ensure_calls.size(), 1);
  ASSERT_EQ(a.route_calls.size(), 1);
  EXPECT_TRUE(a.ensure_calls[0].dry_run() && a.route_calls[0].dry_run());
  ASSERT_EQ(a.ensure_calls[0].nodes_size(), 2);
  EXPECT_TRUE(a.ensure_calls[0].nodes(1).backend());
  for (const pb::GetInstancesRequest& call : a.instance_calls) {
    EXPECT_EQ(call.dry_run(), call.purpose() == pb::PURPOSE_INITIALIZE);
  }
}

TEST_F(PlannerTest, ANodeThatEndedBeforeItJoinedIsDeleted) {
  kube::Node node = JoiningNode("late");
  node.provider_id = "a://late";
  node.ready = kube::ConditionStatus::kUnknown;
  copy.nodes.Put(node);
  a.SetInstance("late", pb::INSTANCE_STATE_TERMINATED);
  EXPECT_THAT(Text(), HasSubstr("- Node late"));
  EXPECT_THAT(plan["warnings"], IsEmpty());
}

TEST_F(PlannerTest, ADeletionThatLacksProofIsOnlyAWarning) {
  kube::Node node = ReadyNode("lost");
  node.ready = kube::ConditionStatus::kFalse;
  copy.nodes.Put(node);
  EXPECT_THAT(Text(), HasSubstr("its kubelet still reports"));
  EXPECT_EQ(PlanExitCode(plan), 0);
}

TEST_F(PlannerTest, AFailureIsTriedOnce) {
  a.scripted["web"].set_outcome(pb::OUTCOME_FAILED);
  copy.services.Put(LoadBalancerService("web"));
  EXPECT_THAT(Text(), HasSubstr("Error: Service default/web"));
  EXPECT_EQ(a.ensure_calls.size(), 1);
  EXPECT_EQ(PlanExitCode(plan), 1);
}

TEST_F(PlannerTest, ACloudThatCannotBeAskedIsAnErrorAndNotNoChanges) {
  a.instances_error = absl::PermissionDeniedError("expired");
  EXPECT_THAT(Text(), Not(HasSubstr("No changes")));
  EXPECT_EQ(PlanExitCode(plan), 1);
}

TEST_F(PlannerTest, APluginThatFirstWantsItsFinalizerIsAskedAgain) {
  a.declared.add_finalizers("example.com/a");
  pb::Result& first = a.scripted["web"];
  first.set_outcome(pb::OUTCOME_PENDING);
  first.mutable_update()->add_add_finalizers("example.com/a");
  const Subscription then =
      copy.services.OnChange([this](const auto& /*before*/, const auto& after) {
        if (kube::HasFinalizer(*after, "example.com/a")) a.scripted.clear();
      });
  copy.services.Put(LoadBalancerService("web"));
  const std::string text = Text();
  EXPECT_THAT(text, HasSubstr("+ finalizer example.com/a"));
  EXPECT_THAT(text, HasSubstr("+ ingress: web.a"));
  EXPECT_THAT(plan["warnings"], IsEmpty());
}

TEST_F(PlannerTest, ADryRunNeedGiveNoAddress) {
  a.scripted["web"].set_outcome(pb::OUTCOME_DONE);
  copy.services.Put(LoadBalancerService("web"));
  EXPECT_THAT(Text(), HasSubstr("+ ingress: (known once it is made)"));
}

TEST_F(PlannerTest, AMoveDeletesFirstAndChangesTheAddress) {
  kube::Service web = LoadBalancerService("web");
  web.annotations = {{kube::kOwnerAnnotation, "a"}, {kube::kProviderKey, "b"}};
  web.finalizers = {std::string(kube::kCleanupFinalizer)};
  web.ingress = {{.hostname = "web.a"}};
  copy.services.Put(web);
  a.load_balancers["web"] = {"one"};
  EXPECT_THAT(Text(), HasSubstr("~ ingress: web.a -> web.b"));
  std::vector<std::string> plugins;
  for (const Json& change : plan["objects"][0]["cloud"]) plugins.push_back(change["plugin"]);
  EXPECT_THAT(plugins, ElementsAre("a", "b"));
  EXPECT_EQ(plan["objects"][0]["changesAddress"], true);
}

TEST_F(PlannerTest, AVolumeGetsLabelsAndAffinity) {
  settings.volume = true;
  a.declared.mutable_capabilities()->set_volumes(true);
  a.volumes["disk-1"].mutable_result()->set_outcome(pb::OUTCOME_DONE);
  a.volumes["disk-1"].add_zones("lab-a");
  copy.volumes.Put({.name = "data", .uid = "uid-data", .source = "csi", .disk_id = "disk-1"});
  const std::string text = Text();
  EXPECT_THAT(text, HasSubstr("+ label topology.kubernetes.io/zone: lab-a"));
  EXPECT_THAT(text, HasSubstr("+ nodeAffinity: topology.kubernetes.io/zone In (lab-a)"));
}

TEST_F(PlannerTest, APluginThatLosesItsDryRunMidwayGetsNoWritingCall) {
  a.tamper = [this](pb::GetInstancesResponse& /*response*/) {
    a.declared.mutable_capabilities()->set_dry_run(false);
  };
  copy.services.Put(LoadBalancerService("web"));
  EXPECT_THAT(Text(), HasSubstr("cannot be planned"));
  EXPECT_THAT(a.ensure_calls, IsEmpty());
}

TEST_F(PlannerTest, ItGivesUpAtTheDeadline) {
  a.latency = absl::Hours(1);
  EXPECT_THAT(Run(), FailsWith("--timeout"));
}

TEST(ApplyPatchTest, WhatTheCacheLacksIsStillReported) {
  kube::Node node = ReadyNode("one");
  const Fields rest = ApplyPatch(Json::parse(R"({
      "metadata": {"uid": "u", "resourceVersion": "1", "annotations": {"a": "1", "b": null}},
      "spec": {"unschedulable": true},
      "status": {"conditions": [{"type": "Spot", "status": "True", "reason": "Cheap"}]}})"),
                                 node);
  EXPECT_EQ(rest, (Fields{{"annotation a", "1"},
                          {"annotation b", std::nullopt},
                          {"condition Spot", "True (Cheap)"},
                          {"unschedulable", "true"}}));
}

}  // namespace
}  // namespace hawser::host::ctl
