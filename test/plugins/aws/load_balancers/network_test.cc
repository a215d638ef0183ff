#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "plugins/aws/load_balancers/network/backends.h"
#include "plugins/aws/load_balancers/network/subnets.h"
#include "test/plugins/aws/load_balancers/fixtures.h"
#include "test/support/status_matchers.h"

namespace hawser::aws::lb {
namespace {

using testing::ElementsAre;

TEST(SubnetsTest, DiscoveryTakesTheBestOfEachZone) {
  const std::string cidr = "10.0.0.0/24";
  const Topology topology{
      .subnets = {{"subnet-1", "b", cidr, {}, true},
                  {"subnet-2", "b", cidr, {{"kubernetes.io/role/elb", ""}}},
                  {"subnet-3", "a", cidr},
                  {"subnet-4", "a", cidr, {}, true},
                  {"subnet-5", "c", cidr, {{"kubernetes.io/cluster/other", "owned"}}},
                  {"subnet-6", "d", cidr},
                  {"subnet-7", "local", cidr},
                  {"subnet-8", "ipv6-only", ""}},
      .route_tables = {{.main = true, .reaches_internet_gateway = true}, {.subnets = {"subnet-6"}}},
      .special_zones = {"local"}};
  EXPECT_THAT(DiscoverSubnets(topology, false), IsOkAndHolds(ElementsAre("subnet-4", "subnet-2")));
  EXPECT_THAT(DiscoverSubnets(topology, true),
              IsOkAndHolds(ElementsAre("subnet-4", "subnet-1", "subnet-6")));
  EXPECT_THAT(DiscoverSubnets({}, true), FailsWith("no suitable subnet"));
}

TEST(SubnetsTest, TheAnnotationKeepsItsOrderAndMustBeExact) {
  const std::vector<Subnet> subnets = {{.id = "subnet-1", .tags = {{"Name", "one"}}},
                                       {.id = "subnet-2", .tags = {{"Name", "twin"}}},
                                       {.id = "subnet-3", .tags = {{"Name", "twin"}}}};
  EXPECT_THAT(ResolveSubnets(subnets, {"subnet-3", "one"}),
              IsOkAndHolds(ElementsAre("subnet-3", "subnet-1")));
  EXPECT_THAT(ResolveSubnets(subnets, {"twin"}), FailsWith("subnet-2, subnet-3"));
  EXPECT_THAT(ResolveSubnets(subnets, {"one", "subnet-1"}), FailsWith("twice"));
  EXPECT_THAT(ResolveSubnets(subnets, {"none"}), FailsWith("no subnet \"none\""));
  EXPECT_THAT(ResolveSubnets(subnets, {"a\nb"}), FailsWith("no subnet \"a\\nb\""));
}

TEST(BackendsTest, InstancesInDoubtStayWhereTheyAreAndKeepTheirRules) {
  pb::Node backend;
  backend.set_backend(true);
  pb::Node undecided = backend;
  undecided.set_undecided(true);
  const pb::Node other;
  const Machine usual{true, true, {"sg-nodes", "sg-untagged"}};
  const Machines machines = {{"i-ok", usual},
                             {"i-other", usual},
                             {"i-undecided", usual},
                             {"i-stopped", {false, true}},
                             {"i-untagged", {true, false}}};
  const Backends backends = SelectInstances({{&backend, "i-ok"},
                                             {&other, "i-other"},
                                             {&undecided, "i-undecided"},
                                             {&backend, "i-stopped"},
                                             {&backend, "i-untagged"},
                                             {&backend, "i-unlisted"}},
                                            {}, machines, *TestSurroundings().groups);
  EXPECT_THAT(backends.InstancesGiven({}), ElementsAre("i-ok"));
  EXPECT_THAT(
      backends.InstancesGiven({"i-other", "i-undecided", "i-stopped", "i-untagged", "i-unlisted"}),
      ElementsAre("i-ok", "i-stopped", "i-undecided", "i-unlisted"));
  EXPECT_THAT(backends.groups, ElementsAre("sg-nodes"));
  EXPECT_TRUE(backends.groups_uncertain);
  EXPECT_THAT(Reasons(backends.notices), ElementsAre(kNodesLeftOut, kNodesLeftOut));
}

TEST(BackendsTest, APodsGroupIsItsInterfacesOrItsPrefixesOrItsNodes) {
  pb::Endpoints endpoints;
  for (const char* address : {"10.0.0.1", "10.0.0.17", "10.0.0.99", "2001:db8::1", "172.16.0.1"}) {
    pb::Endpoint& endpoint = *endpoints.add_items();
    endpoint.set_address(address);
    endpoint.set_node_name("node");
  }
  const Interface prefixed{.prefixes = {*Cidr::Parse("10.0.0.16/28")}, .groups = {"sg-prefix"}};
  const PodPlacement placement{
      .interfaces = {{.addresses = {"10.0.0.1"}, .groups = {"sg-branch"}}},
      .nodes = {{"node", {.groups = {"sg-nodes"}, .interfaces = {prefixed}}}}};
  const Surroundings around = TestSurroundings();
  const Backends backends = SelectPods(endpoints, *around.subnets, placement, *around.groups);
  const auto in = [](const char* group) { return testing::Field(&PodBackend::group, group); };
  EXPECT_THAT(backends.pods, ElementsAre(in("sg-branch"), in("sg-prefix"), in("sg-nodes")));
  EXPECT_THAT(backends.problem, FailsWith("not: 172.16.0.1;"));
}

}  // namespace
}  // namespace hawser::aws::lb
