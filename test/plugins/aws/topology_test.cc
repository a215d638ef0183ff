#include "plugins/aws/instances/topology.h"

#include <memory>
#include <vector>

#include "gtest/gtest.h"

#include "test/support/cloud/fake_transport.h"

namespace hawser::aws {
namespace {

TEST(TopologyTest, ATypeWithNoneCostsOneRequestADay) {
  const auto transport =
      std::make_shared<FakeTransport>(std::vector<FakeTransport::Reply>{http::Response{
          200,
          {},
          "<DescribeInstanceTopologyResponse><instanceSet/></DescribeInstanceTopologyResponse>"}});
  const QueryClient client(
      std::make_shared<cloud::ApiClient>(transport, cloud::ApiClientOptions{.provider = "aws"}), {},
      nullptr);
  const Cluster cluster = {
      .config = *ParseConfig(""), .ec2 = client, .elb = client, .elbv2 = client};
  std::vector<Instance> instances(250, {.state = "running", .type = "m5.large"});
  std::vector<const Instance*> all;
  for (Instance& instance : instances) {
    instance.id = absl::StrCat("i-", all.size());
    all.push_back(&instance);
  }

  absl::Time now = absl::UnixEpoch();
  Topology topology([&] { return now; });
  for (const auto& [hours, requests] : {std::pair(0, 1), std::pair(23, 1), std::pair(24, 2)}) {
    now = absl::UnixEpoch() + absl::Hours(hours);
    EXPECT_TRUE(topology.Describe(cluster, sdk::CallContext(), all).empty());
    EXPECT_EQ(transport->requests().size(), requests);
  }
}

}  // namespace
}  // namespace hawser::aws
