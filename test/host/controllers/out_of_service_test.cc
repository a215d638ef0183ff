#include "test/host/controllers/world.h"

namespace hawser::host {
namespace {

struct OutOfServiceTest : World {
  OutOfServiceTest() {
    settings.lifecycle->out_of_service = true;
    settings.node->refresh_period = absl::Seconds(1);
    AddMachine("n1");
    Lead();
    Silence("n1");
    a.SetInstance("n1", pb::INSTANCE_STATE_STOPPED);
  }
};

TEST_F(OutOfServiceTest, BothTaintsComeInOneWriteAndGoInAnother) {
  cluster.patches.clear();
  Run(absl::Minutes(1));
  EXPECT_TRUE(kube::HasTaint(cluster.nodes["n1"], kube::kOutOfServiceTaint));
  EXPECT_EQ(cluster.Events("n1", "NodeOutOfService").size(), 1U);
  EditNode("n1", [](kube::Node& node) { node.ready = kube::ConditionStatus::kTrue; });
  Run();
  EXPECT_THAT(cluster.nodes["n1"].taints, testing::IsEmpty());
  EXPECT_EQ(cluster.patches.size(), 2U);
}

TEST_F(OutOfServiceTest, ASlowAnswerDoesNotEvictAMachineThatRunsAgain) {
  int slow_answers = 0;
  a.tamper = [&](pb::GetInstancesResponse& response) {
    const bool slow = a.instance_calls.back().purpose() == pb::PURPOSE_CHECK &&
                      response.instances(0).state() == pb::INSTANCE_STATE_STOPPED;
    a.latency = absl::Milliseconds(slow ? 3000 : 50);
    if (!slow) return;
    ++slow_answers;
    a.SetInstance("n1", pb::INSTANCE_STATE_RUNNING);
  };
  Run(absl::Minutes(1));
  EXPECT_EQ(slow_answers, 1);
  EXPECT_THAT(cluster.nodes["n1"].taints, testing::IsEmpty());
}

}  // namespace
}  // namespace hawser::host
