#include "host/providers/instance_batcher.h"

#include <map>
#include <string>

#include "gmock/gmock.h"

#include "host/kube/model/names.h"
#include "test/host/fakes/fake_cluster.h"
#include "test/host/fakes/fake_plugin.h"
#include "test/support/fake_executor.h"

namespace hawser::host {
namespace {

using testing::HasSubstr;

struct InstanceBatcherTest : testing::Test {
  InstanceBatcherTest() { plugin.Start(); }

  void Add(const kube::Node& node, bool exists = true) {
    nodes.Put(node);
    if (exists) plugin.SetInstance(node.name, pb::INSTANCE_STATE_RUNNING);
  }
  void Ask(const std::string& name, pb::Purpose purpose) {
    batcher.LookUp(nodes.Find(name), purpose).Then([this, name](InstanceAnswer answer) {
      answers[name] = std::move(answer);
    });
  }

  FakeExecutor executor;
  FakePlugin plugin{executor, "a"};
  kube::Store<kube::Node> nodes;
  Ownership ownership{{&plugin}, nodes};
  InstanceBatcher batcher{executor, plugin, 0, ownership, "cluster"};
  std::map<std::string, InstanceAnswer> answers;
};

TEST_F(InstanceBatcherTest, FillsCallsAndServesNewNodesFirst) {
  plugin.declared.mutable_limits()->set_max_concurrent_calls(1);
  for (int i = 0; i < 250; ++i) {
    Add(ReadyNode(absl::StrCat("old-", i)));
    Ask(absl::StrCat("old-", i), pb::PURPOSE_REFRESH);
  }
  executor.RunFor(absl::Milliseconds(1));
  Add(JoiningNode("new"));
  Ask("new", pb::PURPOSE_INITIALIZE);
  executor.RunFor(absl::Seconds(1));

  std::vector<int> sizes;
  sizes.reserve(plugin.instance_calls.size());
  for (const auto& call : plugin.instance_calls) sizes.push_back(call.nodes_size());
  EXPECT_THAT(sizes, testing::ElementsAre(100, 1, 100, 50));
  EXPECT_EQ(answers.size(), 251);
}

TEST_F(InstanceBatcherTest, WitnessesShareTheCallAndKeepToTheLimit) {
  plugin.declared.mutable_limits()->set_max_instances_per_call(10);
  for (int i = 0; i < 25; ++i) {
    const std::string region = absl::StrCat("region-", i % 5);
    kube::Node node = ReadyNode(absl::StrCat("alive-", i));
    node.labels = {{kube::kRegionLabel, region}};
    Add(node, /*exists=*/i % 5 != 0);
    node.name = node.uid = absl::StrCat("gone-", i);
    node.ready = kube::ConditionStatus::kUnknown;
    Add(node, /*exists=*/false);
  }
  for (int i = 0; i < 25; ++i) Ask(absl::StrCat("gone-", i), pb::PURPOSE_CHECK);
  executor.RunFor(absl::Seconds(1));

  for (const auto& call : plugin.instance_calls) EXPECT_LE(call.nodes_size(), 10);
  for (int i = 0; i < 25; ++i) {
    EXPECT_EQ(answers.at(absl::StrCat("gone-", i)).witnessed, i % 5 != 0) << i;
  }
}

TEST_F(InstanceBatcherTest, NonsenseIsUnknownAndNeverGone) {
  using Tamper = std::function<void(pb::GetInstancesResponse&)>;
  const std::pair<std::string, Tamper> cases[] = {
      {"no entry", [](auto& r) { r.clear_instances(); }},
      {"no entry", [](auto& r) { r.mutable_instances(0)->set_node_name("other"); }},
      {"two entries", [](auto& r) { *r.add_instances() = pb::Instance(r.instances(0)); }},
      {"no state", [](auto& r) { r.mutable_instances(0)->clear_state(); }},
      {"no outcome", [](auto& r) { r.mutable_instances(0)->mutable_result(); }},
      {"no reason",
       [](auto& r) { r.mutable_instances(0)->mutable_result()->set_outcome(pb::OUTCOME_FAILED); }},
  };
  Add(ReadyNode("n"), /*exists=*/false);
  for (const auto& [want, tamper] : cases) {
    plugin.tamper = tamper;
    Ask("n", pb::PURPOSE_CHECK);
    executor.RunFor(absl::Seconds(1));
    EXPECT_EQ(answers["n"].state(), pb::INSTANCE_STATE_UNSPECIFIED) << want;
    EXPECT_THAT(answers["n"].instance.result().message(), HasSubstr(want));
  }
  plugin.tamper = nullptr;
  plugin.instances_error = absl::NotFoundError("no such instance");
  Ask("n", pb::PURPOSE_CHECK);
  executor.RunFor(absl::Seconds(1));
  EXPECT_EQ(answers["n"].state(), pb::INSTANCE_STATE_UNSPECIFIED);
}

TEST_F(InstanceBatcherTest, WaitsOutARestartButNotAnOutage) {
  Add(ReadyNode("n"));
  plugin.Stop();
  Ask("n", pb::PURPOSE_REFRESH);
  executor.RunFor(absl::Seconds(2));
  plugin.Start();
  executor.RunFor(absl::Seconds(1));
  EXPECT_EQ(answers["n"].state(), pb::INSTANCE_STATE_RUNNING);

  plugin.Stop();
  Ask("n", pb::PURPOSE_REFRESH);
  executor.RunFor(absl::Seconds(4));
  EXPECT_THAT(answers["n"].instance.result().message(), HasSubstr("plugin a is down"));
}

}  // namespace
}  // namespace hawser::host
