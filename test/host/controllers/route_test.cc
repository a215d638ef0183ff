#include <random>

#include "host/controllers/route/plan.h"
#include "test/host/controllers/world.h"

namespace hawser::host {
namespace {

using testing::ElementsAre;
using testing::Pair;
using Routes = google::protobuf::RepeatedPtrField<pb::Route>;

NodePtr NodeWith(const std::string& name, const std::string& cidr) {
  kube::Node node = ReadyNode(name);
  node.pod_cidrs = {cidr};
  return std::make_shared<const kube::Node>(node);
}

pb::Route RouteTo(const std::string& node, const std::string& cidr, bool blackhole = false,
                  const std::string& hop = "") {
  pb::Route route;
  route.set_node_name(node);
  route.set_destination_cidr(cidr);
  route.set_blackhole(blackhole);
  if (!hop.empty()) route.add_next_hop_addresses(hop);
  return route;
}

std::string Spell(const std::vector<RouteChange>& changes) {
  std::string text;
  for (const RouteChange& change : changes) {
    if (change.blocked) continue;
    for (const pb::Route& route : change.deletes)
      absl::StrAppend(&text, "-", route.destination_cidr());
    if (change.create_for != nullptr) absl::StrAppend(&text, "+", change.destination.ToString());
  }
  return text;
}

TEST(PlanRoutesTest, ListsOnlyTheChangesNeeded) {
  const pb::Route right = RouteTo("own", "fd00:0:0:1::/64");
  const struct {
    std::string name;
    std::vector<pb::Route> listed;
    std::string want;
    bool unsure = false;
  } cases[] = {
      {"in sync", {right}, ""},
      {"spelled another way", {RouteTo("own", "FD00:0:0:0001:0::/64")}, ""},
      {"missing", {}, "+fd00:0:0:1::/64"},
      {"a blackhole",
       {RouteTo("own", "fd00:0:0:1::/64", true)},
       "-fd00:0:0:1::/64+fd00:0:0:1::/64"},
      {"moved from a foreign Node",
       {RouteTo("foreign", "fd00:0:0:1::/64")},
       "-fd00:0:0:1::/64+fd00:0:0:1::/64"},
      {"same next hop", {RouteTo("own", "fd00:0:0:1::/64", false, "127.0.1.1")}, ""},
      {"old next hop",
       {RouteTo("own", "fd00:0:0:1::/64", false, "127.0.1.9")},
       "-fd00:0:0:1::/64+fd00:0:0:1::/64"},
      {"an orphan", {right, RouteTo("", "10.0.9.0/24")}, "-10.0.9.0/24"},
      {"wider than the cluster", {right, RouteTo("", "10.0.0.0/8"), RouteTo("", "0.0.0.0/0")}, ""},
      {"no CIDR", {right, RouteTo("", "pl-1")}, ""},
      {"a foreign Node's CIDR", {right, RouteTo("", "10.0.2.0/24", true)}, ""},
      {"to a foreign Node", {right, RouteTo("foreign", "10.0.9.0/24")}, ""},
      {"unsure: no delete", {RouteTo("", "10.0.9.0/24")}, "+fd00:0:0:1::/64", true},
      {"unsure: no replacement", {RouteTo("", "fd00:0:0:1::/64")}, "", true},
  };
  for (const auto& c : cases) {
    const RouteFacts facts{{*Cidr::Parse("10.0.0.0/16"), *Cidr::Parse("fd00::/48")},
                           {NodeWith("own", "fd00:0:0:1::/64")},
                           {NodeWith("foreign", "10.0.2.0/24")},
                           c.unsure};
    EXPECT_EQ(Spell(PlanRoutes(facts, Routes(c.listed.begin(), c.listed.end()))), c.want) << c.name;
  }
}

TEST(PlanRoutesTest, AnyTableConvergesInOneStepAndKeepsWhatIsNotOurs) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    RouteFacts facts{.cluster_cidrs = {*Cidr::Parse("10.0.0.0/20")}};
    std::map<std::string, pb::Route> table;
    std::map<std::string, std::string> must_have;
    for (int block = 0; block < 20; ++block) {
      const std::string cidr = absl::StrCat("10.0.", block, ".0/24");
      const std::string name = absl::StrCat("n", block);
      if (random() % 3 != 0)
        table[cidr] = RouteTo(absl::StrCat("n", block + random() % 2), cidr, random() % 5 == 0);
      const auto role = block < 16 ? random() % 3 : 2;
      if (role < 2) (role == 0 ? facts.owned : facts.others).push_back(NodeWith(name, cidr));
      if (role == 0) must_have[cidr] = name;
      if ((role == 1 || block >= 16) && table.contains(cidr))
        must_have[cidr] = table[cidr].node_name();
    }
    const auto plan = [&] {
      Routes listed;
      for (const auto& [cidr, route] : table) *listed.Add() = route;
      return PlanRoutes(facts, listed);
    };
    for (const RouteChange& change : plan()) {
      const std::string cidr = change.destination.ToString();
      if (!change.deletes.empty()) table.erase(cidr);
      if (change.create_for != nullptr)
        ASSERT_TRUE(table.emplace(cidr, RouteTo(change.create_for->name, cidr)).second);
    }
    EXPECT_EQ(Spell(plan()), "");
    for (const auto& [cidr, node] : must_have) EXPECT_EQ(table[cidr].node_name(), node) << cidr;
  }
}

using RouteTest = World;

TEST_F(RouteTest, AJoiningNodeWaitsForThreeCallsAndNoMore) {
  a.latency = absl::Milliseconds(200);
  Lead();
  Run(absl::Seconds(5));
  kube::Node node = JoiningNode("new");
  node.pod_cidrs = {"10.0.1.0/24"};
  a.SetInstance("new", pb::INSTANCE_STATE_RUNNING);
  cluster.Put(node);
  Run(a.latency * 3.5);
  EXPECT_EQ(cluster.nodes["new"].network_unavailable_reason, "RouteCreated");
}

TEST_F(RouteTest, AFailingRouteBacksOffAlone) {
  a.scripted["10.0.1.0/24"].set_outcome(pb::OUTCOME_FAILED);
  AddMachine("bad", "10.0.1.0/24");
  Lead();
  Run(absl::Minutes(10));
  EXPECT_LE(a.route_calls.size(), 12);
  EXPECT_EQ(cluster.nodes["bad"].network_unavailable_reason, "NoRouteCreated");

  AddMachine("good", "10.0.2.0/24");
  Run(absl::Milliseconds(300));
  EXPECT_THAT(a.routes, ElementsAre(Pair("10.0.2.0/24", "good")));
  EXPECT_EQ(cluster.nodes["good"].network_unavailable_reason, "RouteCreated");
  a.scripted.clear();
  Run(absl::Minutes(3));
  EXPECT_EQ(cluster.nodes["bad"].network_unavailable_reason, "RouteCreated");
}

TEST_F(RouteTest, KeepsToThePluginsBatchLimitAndRepairsDrift) {
  a.declared.mutable_limits()->set_max_route_changes_per_call(2);
  for (int i = 0; i < 5; ++i) AddMachine(absl::StrCat("n", i), absl::StrCat("10.0.", i, ".0/24"));
  Lead();
  EXPECT_EQ(a.route_calls.size(), 3);
  a.routes.erase("10.0.3.0/24");
  Run(absl::Minutes(10));
  EXPECT_EQ(a.routes.size(), 5);
  EXPECT_EQ(a.route_calls.size(), 4);
  EXPECT_THAT(cluster.Events("n3", "RepairedDrift"), testing::SizeIs(1));
}

TEST_F(RouteTest, AStaleCacheDeletesNothing) {
  AddMachine("n", "10.0.1.0/24");
  Lead();
  cluster.node_cache.SetHealth(absl::UnavailableError("cut off"));
  a.routes["10.0.2.0/24"] = "joined-unseen";
  Run(absl::Hours(1));
  EXPECT_EQ(a.routes.size(), 2);
  cluster.node_cache.SetHealth(absl::OkStatus());
  Run();
  EXPECT_EQ(a.routes.size(), 1);
}

TEST_F(RouteTest, WarnsOfANodeThatNobodyGivesAPodCidr) {
  Lead();
  for (const std::string name : {"forgotten", "late"}) {
    AddMachine(name);
    EditNode(name, [this](kube::Node& node) { node.created = executor.WallNow(); });
  }
  Run(absl::Seconds(20));
  EditNode("late", [](kube::Node& node) { node.pod_cidrs = {"10.0.1.0/24"}; });
  Run(absl::Minutes(1));
  EXPECT_THAT(cluster.Events("forgotten", "NoPodCIDR"),
              ElementsAre(testing::HasSubstr("--allocate-node-cidrs")));
  EXPECT_THAT(cluster.Events("late", "NoPodCIDR"), ElementsAre());
}

}  // namespace
}  // namespace hawser::host
