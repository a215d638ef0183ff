#include "host/controllers/lifecycle/verdict.h"
#include "test/host/controllers/world.h"

namespace hawser::host {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(VerdictTest, DeletesOnlyOnProof) {
  using enum Verdict::Kind;
  using Edit = std::function<void(kube::Node&, Case&)>;
  const auto says = [](pb::InstanceState state) -> Edit {
    return [state](kube::Node&, Case& facts) { facts.testimonies[0].state = state; };
  };
  const auto another = [](const Testimony& testimony) -> Edit {
    return [testimony](kube::Node&, Case& facts) { facts.testimonies.push_back(testimony); };
  };
  const Edit terminated = says(pb::INSTANCE_STATE_TERMINATED);
  const Edit ready = [](kube::Node& node, Case&) { node.ready = kube::ConditionStatus::kTrue; };
  const Edit reports = [](kube::Node& node, Case&) { node.ready = kube::ConditionStatus::kFalse; };
  const Edit young = [](kube::Node& node, Case& facts) {
    node.created = facts.now - absl::Minutes(4);
  };
  const Edit no_id = [](kube::Node& node, Case&) { node.provider_id = ""; };
  const Edit alone = [](kube::Node&, Case& facts) { facts.testimonies[0].witnessed = false; };
  const Edit blind = [](kube::Node&, Case& facts) {
    facts.testimonies[0].sight = absl::UnknownError("blind");
  };
  const Edit unheard = [](kube::Node&, Case& facts) { facts.undescribed_candidate = true; };
  const auto missed = [](int minutes) -> Edit {
    return [minutes](kube::Node&, Case& facts) {
      facts.testimonies[0].missed_for = absl::Minutes(minutes);
    };
  };
  // Each case edits this one: an old, silent Node that is not found, with a witness.
  const struct {
    std::string name;
    std::vector<Edit> edits;
    Verdict::Kind want;
  } cases[] = {
      {"not found", {}, kDelete},
      {"an error", {says(pb::INSTANCE_STATE_UNSPECIFIED)}, kKeep},
      {"running", {says(pb::INSTANCE_STATE_RUNNING)}, kKeep},
      {"not managed", {says(pb::INSTANCE_STATE_NOT_MANAGED)}, kKeep},
      {"stopped", {says(pb::INSTANCE_STATE_STOPPED)}, kShutDown},
      {"terminated, whatever else", {terminated, young, alone, reports}, kDelete},
      {"terminated but Ready", {terminated, ready}, kKeep},
      {"terminated with no id", {terminated, no_id}, kKeep},
      {"terminated, says a blind plugin", {terminated, blind}, kBlocked},
      {"Ready", {ready}, kKeep},
      {"no id", {no_id}, kKeep},
      {"its kubelet reports", {reports}, kBlocked},
      {"young", {young}, kBlocked},
      {"no witness", {alone}, kBlocked},
      {"no witness, missed for a while", {alone, missed(4)}, kBlocked},
      {"no witness, missed for the grace", {alone, missed(6)}, kDelete},
      {"blind, missed for the grace", {alone, missed(6), blind}, kBlocked},
      {"a plugin has not started", {unheard}, kBlocked},
      {"another finds it", {terminated, another({.state = pb::INSTANCE_STATE_RUNNING})}, kKeep},
      {"another is silent", {terminated, another({})}, kKeep},
      {"another finds nothing at all",
       {another({.state = pb::INSTANCE_STATE_NOT_FOUND})},
       kBlocked},
      {"another agrees",
       {another({.state = pb::INSTANCE_STATE_NOT_FOUND, .finds_others = true})},
       kDelete},
      {"nobody was asked", {[](kube::Node&, Case& facts) { facts.testimonies.clear(); }}, kKeep},
  };
  for (const auto& c : cases) {
    kube::Node node = ReadyNode("n");
    node.ready = kube::ConditionStatus::kUnknown;
    Case facts{.testimonies = {{.state = pb::INSTANCE_STATE_NOT_FOUND,
                                .witnessed = true,
                                .finds_others = true}},
               .now = FakeExecutor().WallNow(),
               .grace = absl::Minutes(5)};
    for (const Edit& edit : c.edits) edit(node, facts);
    EXPECT_EQ(Decide(node, facts).kind, c.want) << c.name;
  }
}

using LifecycleTest = World;

TEST_F(LifecycleTest, AScaleDownGoesInOnePass) {
  for (int i = 0; i < 1001; ++i) AddMachine(absl::StrCat("n", i));
  Lead();
  for (int i = 0; i < 1000; ++i) {
    a.instances.erase(absl::StrCat("n", i));
    Silence(absl::StrCat("n", i));
  }
  Run(absl::Seconds(6));
  EXPECT_THAT(cluster.nodes, testing::ElementsAre(testing::Key("n1000")));
}

TEST_F(LifecycleTest, TheWrongAccountDoesNoHarmAndSaysSo) {
  AddMachine("alive", "10.0.1.0/24");
  AddMachine("silent");
  cluster.Put(LoadBalancerService("web"));
  Lead();
  const auto instances = std::exchange(a.instances, {});
  a.routes.clear();
  a.load_balancers.clear();
  Run(absl::Seconds(1));
  Silence("silent");
  EditService("web", [](kube::Service& service) { service.deleting = true; });
  Run(absl::Hours(1));

  EXPECT_TRUE(cluster.nodes.contains("silent"));
  EXPECT_TRUE(cluster.services.contains("web"));
  EXPECT_THAT(a.routes, testing::IsEmpty());
  EXPECT_THAT(cluster.Events("alive", "PluginBlind"), testing::SizeIs(1));
  EXPECT_THAT(cluster.Events("silent", "NodeDeletionBlocked"), Contains(HasSubstr("blind")));

  a.instances = instances;
  Run(absl::Seconds(6));
  EXPECT_FALSE(cluster.services.contains("web"));
  EXPECT_THAT(a.routes, testing::SizeIs(1));
}

TEST_F(LifecycleTest, TheLastNodeGoesAfterTheGraceUnlessThePluginRestarts) {
  AddMachine("n");
  Lead();
  Silence("n");
  a.instances.clear();
  Run(absl::Minutes(4));
  EXPECT_THAT(cluster.Events("n", "NodeDeletionBlocked"), Contains(HasSubstr("witness")));
  a.Stop();
  a.Start();
  Run(absl::Hours(1));
  ASSERT_TRUE(cluster.nodes.contains("n"));

  a.SetInstance("n", pb::INSTANCE_STATE_RUNNING);
  Run(absl::Minutes(2));
  a.instances.clear();
  Run(absl::Minutes(5));
  EXPECT_TRUE(cluster.nodes.contains("n"));
  Run(absl::Minutes(1));
  EXPECT_FALSE(cluster.nodes.contains("n"));
}

TEST_F(LifecycleTest, APluginThatComesUpDuringACheckIsAskedBeforeTheNodeGoes) {
  plugins.push_back(&b);
  b.declared.add_provider_id_prefixes("a://");
  b.SetInstance("n", pb::INSTANCE_STATE_RUNNING);
  b.latency = absl::Seconds(10);
  AddMachine("witness");
  cluster.Put(ReadyNode("n"));
  Lead();
  a.tamper = [this](pb::GetInstancesResponse& response) {
    if (response.instances(0).node_name() != "n" || b.health().ok()) return;
    executor.Post([this] { b.Start(); });
  };
  Silence("n");
  Run(absl::Minutes(1));
  ASSERT_TRUE(cluster.nodes.contains("n"));
  EXPECT_EQ(cluster.nodes["n"].labels.Get(kube::kProviderKey), "b");
}

TEST_F(LifecycleTest, ChecksOfANodeThatStaysNotReadySlowDown) {
  AddMachine("n");
  Silence("n");
  Lead();
  Run(absl::Hours(1));
  a.instance_calls.clear();
  Run(absl::Minutes(10));
  EXPECT_THAT(a.instance_calls.size(), testing::AllOf(testing::Ge(9), testing::Le(12)));
}

}  // namespace
}  // namespace hawser::host
