#include "plugins/aws/load_balancers/spec/names.h"

#include "gtest/gtest.h"

#include "test/plugins/aws/load_balancers/fixtures.h"

namespace hawser::aws::lb {
namespace {

TargetGroupKey PlainKey() { return {30080, "TCP", "instance", "TCP", 30}; }

TEST(NamesTest, AreThoseOfCloudProviderAws) {
  const Names names = Names::Of(MakeService(), "c1", "kubernetes");
  EXPECT_EQ(names.balancer, "a1111111122223333444455555555555");
  EXPECT_EQ(names.classic_group, "k8s-elb-a1111111122223333444455555555555");
  EXPECT_EQ(names.v2_group, "k8s-kubesyst-ingressn-381831c9cb");
  EXPECT_EQ(names.TargetGroup(80, PlainKey()), "k8s-kubesyst-ingressn-215aa2da30");
}

TEST(NamesTest, ATargetGroupsNameProvesWhoseItIs) {
  const Names ours = Names::Of(MakeService(), "c1", "kubernetes");
  const Names other_cluster = Names::Of(MakeService(), "c2", "kubernetes");
  EXPECT_TRUE(ours.IsTargetGroupOfAnyPort(ours.TargetGroup(65535, PlainKey()), PlainKey()));
  EXPECT_FALSE(ours.IsTargetGroupOfAnyPort(other_cluster.TargetGroup(80, PlainKey()), PlainKey()));
}

}  // namespace
}  // namespace hawser::aws::lb
