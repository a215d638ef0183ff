#include "plugins/aws/load_balancers/security_groups/node_rules.h"

#include <string>

#include "gtest/gtest.h"

namespace hawser::aws::lb {
namespace {

constexpr const char* kAnyone = "0.0.0.0/0";
constexpr const char* kSubnetRange = "10.0.0.0/24";

Rules::value_type ClientRule(const std::string& balancer, int port) {
  return {OnPort("tcp", port, kAnyone), "kubernetes.io/rule/nlb/client=" + balancer};
}
Rules::value_type SharedHealthRule(const std::string& balancer) {
  return {OnPort("tcp", 10256, kSubnetRange), "kubernetes.io/rule/nlb/health=" + balancer};
}
Rules::value_type MtuRule() { return {PathMtuDiscovery(kAnyone), "kubernetes.io/rule/nlb/mtu"}; }

TEST(DiffNodeRulesTest, TouchesOnlyItsOwn) {
  const Rules::value_type from_elb = {AllTraffic("sg-elb"), ""};
  const Rules::value_type narrowed = {OnPort("tcp", 30080, "sg-elb"), ""};
  const RuleIntent leave{.balancer = "x", .released_probes = {10256}};
  const struct {
    std::string name;
    Rules rules;
    RuleIntent intent;
    Probes probes;
    RuleEdit want;
  } cases[] = {
      {"the first client brings the MTU rule",
       {},
       {"x", {ClientRule("x", 1)}},
       {},
       {{}, {ClientRule("x", 1), MtuRule()}}},
      {"a missing MTU rule alone is no change", {ClientRule("x", 1)}, {"x", {ClientRule("x", 1)}}},
      {"the operator's own rule serves",
       {{OnPort("tcp", 1, kAnyone), "mine"}},
       {"x", {ClientRule("x", 1)}}},
      {"the MTU rule stays for a neighbour",
       {ClientRule("x", 1), ClientRule("y", 2), MtuRule()},
       leave,
       {},
       {{ClientRule("x", 1)}}},
      {"a health rule stays for a neighbour that probes its port",
       {ClientRule("x", 1), ClientRule("y", 2), SharedHealthRule("x"), MtuRule()},
       leave,
       {{"y", {10256}}},
       {{ClientRule("x", 1)}}},
      {"and not for one that probes another",
       {ClientRule("y", 2), SharedHealthRule("x"), MtuRule()},
       leave,
       {{"y", {2}}},
       {{SharedHealthRule("x")}}},
      {"the last to leave takes the shared rules",
       {ClientRule("x", 1), SharedHealthRule("gone"), MtuRule()},
       leave,
       {},
       {{ClientRule("x", 1), SharedHealthRule("gone"), MtuRule()}}},
      {"a neighbour's health rule is its own",
       {ClientRule("y", 2), SharedHealthRule("y"), MtuRule()},
       leave},
      {"health rules can be kept",
       {SharedHealthRule("x")},
       {.balancer = "x", .keep_health_rules = true}},
      {"a narrowed rule satisfies a Classic ELB", {narrowed}, {"x", {from_elb}, {"sg-elb"}}},
      {"a released source keeps its other rules",
       {from_elb, narrowed},
       {.released_sources = {"sg-elb"}},
       {},
       {{from_elb}}},
      {"a described rule is the operator's",
       {{AllTraffic("sg-elb"), "mine"}},
       {.released_sources = {"sg-elb"}}},
      {"a doomed source loses all",
       {from_elb, narrowed},
       {.doomed_source = "sg-elb"},
       {},
       {{from_elb, narrowed}}},
      {"the group's reference to itself stays",
       {{AllTraffic("sg-nodes"), ""}},
       {.released_sources = {"sg-nodes"}}},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(DiffNodeRules("sg-nodes", c.rules, c.intent, c.probes), c.want);
  }
}

TEST(DiffNodeRulesTest, ProbesMatterOnlyWhenAHealthRuleWouldGoBesideANeighbour) {
  const RuleIntent leave{.balancer = "x"};
  EXPECT_TRUE(DependsOnProbes("sg", {SharedHealthRule("x"), ClientRule("y", 2)}, leave));
  EXPECT_FALSE(DependsOnProbes("sg", {SharedHealthRule("x"), ClientRule("x", 1)}, leave));
  EXPECT_FALSE(DependsOnProbes("sg", {ClientRule("x", 1), ClientRule("y", 2)}, leave));
}

}  // namespace
}  // namespace hawser::aws::lb
