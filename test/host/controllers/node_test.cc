#include "host/controllers/node/addresses.h"
#include "host/controllers/node/plan.h"
#include "test/host/controllers/world.h"
#include "test/support/status_matchers.h"

namespace hawser::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Addresses = std::vector<kube::NodeAddress>;

TEST(WantedAddressesTest, AppliesTheProvidedIp) {
  const kube::NodeAddress first{"InternalIP", "10.0.0.1"};
  const kube::NodeAddress second{"InternalIP", "10.0.0.2"};
  const kube::NodeAddress six{"InternalIP", "2001:db8:0::1"};
  const kube::NodeAddress outside{"ExternalIP", "192.0.2.1"};
  const kube::NodeAddress host{"Hostname", "n"};
  const struct {
    std::optional<std::string> annotation;
    Addresses cloud, want;
  } cases[] = {
      {{}, {first, six}, {first, six, host}},
      {{}, {{"Hostname", "cloud"}}, {{"Hostname", "cloud"}}},
      {{}, {}, {second, host}},
      {"10.0.0.2", {first, second, six, outside}, {second, outside, host}},
      {"010.000.000.002", {first, second}, {second, host}},
      {"2001:DB8::1,10.0.0.1", {first, second, six}, {six, first, host}},
      {"192.0.2.1", {first, outside}, {outside, first, host}},
  };
  for (const auto& c : cases) {
    const kube::Node node{.provided_node_ip = c.annotation, .addresses = {second, host}};
    EXPECT_THAT(WantedAddresses(node, c.cloud), IsOkAndHolds(c.want))
        << c.annotation.value_or("none");
  }
}

TEST(WantedAddressesTest, NamesABadAnnotation) {
  for (const char* value :
       {"", " 10.0.0.1", "10.0.0.1,10.0.0.2", "10.0.0.1,::", "10.0.0.1,::1,::2"}) {
    EXPECT_THAT(WantedAddresses({.provided_node_ip = value}, {{"InternalIP", "10.0.0.1"}}),
                FailsWith(absl::StrCat("provided-node-ip=\"", value, "\"")));
  }
  EXPECT_THAT(
      WantedAddresses({.provided_node_ip = "10.0.0.9"}, {{"InternalIP", "10.0.0.1"}}),
      FailsWith("names 10.0.0.9, which is not among the cloud's addresses [InternalIP 10.0.0.1]"));
  EXPECT_THAT(WantedAddresses({.provided_node_ip = "10.0.0.9"}, {}), FailsWith("addresses []"));
}

using NodeTest = World;

TEST_F(NodeTest, SetsLabelsByUpstreamsRules) {
  kube::Node node = JoiningNode("n");
  node.labels = {{"kept", "mine"}, {kube::kZoneLabel, "old"}};
  cluster.Put(node);
  a.SetInstance("n", pb::INSTANCE_STATE_RUNNING);
  a.instances["n"].set_zone("z");
  a.instances["n"].mutable_labels()->insert({{"kept", "clouds"},
                                             {"notk8s.io/x", "1"},
                                             {"k8s.io/x", "1"},
                                             {"node.kubernetes.io/x", "1"},
                                             {"hawser/provider", "none"},
                                             {"bad", "two words"}});
  Lead();
  const kube::StringMap want = {
      {"kept", "mine"}, {"notk8s.io/x", "1"}, {kube::kZoneLabel, "z"}, {kube::kBetaZoneLabel, "z"}};
  EXPECT_TRUE(cluster.nodes["n"].labels == want);
  EXPECT_THAT(cluster.Events("n", "InvalidLabel"), ElementsAre(HasSubstr("bad")));
}

TEST_F(NodeTest, AThousandNodesTakeTwoWritesEachAndFewCalls) {
  for (int i = 0; i < 1000; ++i) {
    cluster.Put(JoiningNode(absl::StrCat("n", i)));
    a.SetInstance(absl::StrCat("n", i), pb::INSTANCE_STATE_RUNNING);
  }
  cluster.watch_lag = absl::Milliseconds(40);
  Lead();
  Run(absl::Seconds(4));
  for (const auto& [name, node] : cluster.nodes) ASSERT_FALSE(kube::IsUninitialized(node)) << name;
  EXPECT_EQ(cluster.patches.size(), 2000);
  EXPECT_LE(a.instance_calls.size(), 15);
}

TEST_F(NodeTest, AConflictIsRetriedWithoutAskingThePluginAgain) {
  a.SetInstance("n", pb::INSTANCE_STATE_RUNNING);
  Lead();
  cluster.watch_lag = absl::Milliseconds(100);
  cluster.Put(JoiningNode("n"));
  Run(absl::Milliseconds(140));
  EditNode("n", [](kube::Node& node) { node.taints.push_back({"theirs", "", "NoExecute"}); });
  Run();
  EXPECT_THAT(cluster.nodes["n"].taints, ElementsAre(kube::Taint{"theirs", "", "NoExecute"}));
  EXPECT_EQ(a.instance_calls.size(), 1);
}

TEST_F(NodeTest, AProviderIdOfAnotherFormIsNeverWritten) {
  cluster.Put(JoiningNode("n"));
  a.SetInstance("n", pb::INSTANCE_STATE_RUNNING);
  a.instances["n"].set_provider_id("other://n");
  Lead();
  EXPECT_THAT(cluster.patches, testing::IsEmpty());
  EXPECT_THAT(cluster.Events("n", "FailedToInitialize"), ElementsAre(HasSubstr("other://n")));
}

TEST_F(NodeTest, RefreshesAddressesEachPeriodAndWritesOnlyAChange) {
  AddMachine("n");
  Lead();
  Run(absl::Minutes(11));
  EXPECT_THAT(cluster.patches, testing::IsEmpty());
  a.instances["n"].mutable_addresses(0)->set_address("127.0.1.2");
  a.instances["n"].set_zone("no label value, and not wanted here");
  Run(absl::Minutes(5));
  EXPECT_THAT(cluster.nodes["n"].addresses,
              ElementsAre(kube::NodeAddress{"InternalIP", "127.0.1.2"}));
}

TEST_F(NodeTest, ALabelThatNamesNoPluginIsAProblemUntilItIsMended) {
  plugins.push_back(&b);
  AddMachine("n");
  Lead();
  const auto problems_with = [this](const char* name) {
    EditNode("n", [name](kube::Node& node) { node.labels = {{kube::kProviderKey, name}}; });
    Run();
    return manager->controllers().at("cloud-node")->problems().all().size();
  };
  EXPECT_EQ(problems_with("b"), 0) << "it has yet to say what it serves";
  EXPECT_EQ(problems_with("none"), 0);
  EXPECT_EQ(problems_with("mars"), 1);
  EXPECT_EQ(problems_with("a"), 0);
  EXPECT_THAT(cluster.Events("n", "UnknownProvider"),
              ElementsAre(HasSubstr("hawser/provider=mars")));
}

TEST_F(NodeTest, WithSeveralPluginsOnlyTheFinderInitialisesAndIsRecorded) {
  plugins.push_back(&b);
  b.Start();
  b.SetInstance("n", pb::INSTANCE_STATE_RUNNING);
  cluster.Put(JoiningNode("n"));
  Lead();
  EXPECT_EQ(cluster.nodes["n"].provider_id, "b://n");
  EXPECT_EQ(cluster.nodes["n"].labels.Get(kube::kProviderKey), "b");
  for (const auto& call : a.instance_calls) EXPECT_EQ(call.purpose(), pb::PURPOSE_CHECK);
}

}  // namespace
}  // namespace hawser::host
