#include "hawser/cloud/load_balancer.h"

#include "gtest/gtest.h"

#include "test/support/status_matchers.h"

namespace hawser::cloud {
namespace {

TEST(CloudLoadBalancerTest, AFinalizerMatchesOnlyInFull) {
  pb::Service service;
  service.add_finalizers("cloud.example/first");
  service.add_finalizers("cloud.example/second");
  EXPECT_TRUE(HasFinalizer(service, "cloud.example/second"));
  EXPECT_FALSE(HasFinalizer(service, "cloud.example/"));
}

TEST(CloudLoadBalancerTest, SomeBackendsMayBeDroppedButNotAll) {
  EXPECT_THAT(CheckBackendsRemain(1, {"a", "b"}, "no instance"), IsOk());
  EXPECT_THAT(CheckBackendsRemain(0, {}, "no instance"), IsOk());
  EXPECT_EQ(CheckBackendsRemain(0, {"a", "b"}, "no instance"),
            absl::FailedPreconditionError("no instance: a, b"));
}

}  // namespace
}  // namespace hawser::cloud
