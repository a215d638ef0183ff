// Random Services go through random changes, with a write failing at random.

#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "test/plugins/aws/load_balancers/model.h"

namespace hawser::aws::lb {
namespace {

enum class Flavour { kClassic, kNlb, kManagedNlb, kClassedNlb, kIpNlb, kAlb };

class Dice {
 public:
  Dice(Flavour flavour, unsigned seed) : flavour_(flavour), random_(seed) {}

  int Below(int limit) { return static_cast<int>(random_() % limit); }
  bool Coin() { return Below(2) == 0; }

  pb::Service Service() {
    std::vector<int> ports = {80};
    for (const int port : {25, 443}) {
      if (Coin()) ports.push_back(port);
    }
    pb::Service service = MakeService(Annotations(), ports);
    for (pb::ServicePort& port : *service.mutable_ports()) {
      if (Below(4) == 0) port.set_node_port(port.node_port() + 1000);
    }
    const bool carries_udp = flavour_ != Flavour::kClassic && flavour_ != Flavour::kAlb;
    if (carries_udp && Below(4) == 0) service.mutable_ports(0)->set_protocol("UDP");
    // The second is a subnet's range too.
    for (const char* range : {"192.0.2.0/24", "10.0.0.0/24"}) {
      if (Below(3) == 0) service.add_load_balancer_source_ranges(range);
    }
    if (flavour_ == Flavour::kAlb) service.set_load_balancer_class(kAlbClass);
    if (flavour_ == Flavour::kClassedNlb || flavour_ == Flavour::kIpNlb) {
      service.set_load_balancer_class(kNlbClass);
    }
    return Coin() ? WithLocalPolicy(service) : service;
  }

  void Surround(Surroundings& around) {
    around.chosen_subnets = {Coin() ? "subnet-a" : "subnet-a2", "subnet-b"};
    around.backends = {};
    for (const int n : {1, 2, 3}) {
      if (Coin()) continue;
      const std::string group = n == 3 ? "sg-pool" : "sg-nodes";
      around.backends.groups.insert(group);
      if (flavour_ == Flavour::kIpNlb) {
        around.backends.pods.push_back({"p80", absl::StrCat("10.0.0.", n), 8080, Coin(), group});
      } else {
        around.backends.instances.insert(absl::StrCat("i-", n));
      }
    }
  }

 private:
  StringMap Annotations() {
    StringMap all = {{kReconcileDriftAnnotation, "true"}};
    const auto maybe = [&](const std::string& key, const std::vector<std::string>& values) {
      if (Below(3) == 0) all[key] = values[Below(static_cast<int>(values.size()))];
    };
    maybe("ssl-cert", {"arn:one", "arn:two"});
    maybe("ssl-ports", {"443", "p80"});
    maybe("ssl-negotiation-policy", {"strict", "lax"});
    maybe("backend-protocol", {flavour_ == Flavour::kAlb ? "https" : "ssl", "http"});
    maybe("healthcheck-protocol", {"HTTP", "HTTPS"});
    maybe("healthcheck-port", {"10256", "traffic-port"});
    maybe("healthcheck-interval", {"10", "20"});
    maybe("healthcheck-unhealthy-threshold", {"4"});
    maybe("additional-resource-tags", {"a=1", "a=2,b"});
    maybe("cross-zone-load-balancing-enabled", {"true"});
    maybe("extra-security-groups", {"sg-extra"});
    maybe("security-groups", {"sg-own"});
    if (flavour_ == Flavour::kClassic) {
      maybe("proxy-protocol", {"*"});
    } else if (flavour_ != Flavour::kAlb) {
      maybe("target-group-attributes", {"proxy_protocol_v2.enabled=true"});
    }
    if (flavour_ == Flavour::kNlb) all.erase("extra-security-groups");
    if (flavour_ == Flavour::kNlb || flavour_ == Flavour::kManagedNlb) all["type"] = "nlb";
    if (flavour_ == Flavour::kIpNlb) all["nlb-target-type"] = "ip";
    return all;
  }

  const Flavour flavour_;
  std::mt19937 random_;
};

Model EmptyAccount(Flavour flavour) {
  Model model;
  model.settings.managed_nlb_groups = flavour == Flavour::kManagedNlb;
  model.groups["sg-pool"] = {.id = "sg-pool", .in_cluster = true};
  model.groups["sg-own"] = {.id = "sg-own"};
  model.groups["sg-extra"] = {.id = "sg-extra"};
  return model;
}

// Health rules are left alone while the client rules cover them, so only then does the past show.
bool KeepsOldHealthRules(const Model& model, const pb::Service& service) {
  return model.elbv2.balancer.has_value() && service.load_balancer_class().empty() &&
         service.load_balancer_source_ranges().empty() &&
         model.elbv2.target_groups.begin()->second.health.port == 0;
}

// A rule that serves both clients and health checks keeps its first description, and only a client
// rule brings one for path MTU discovery.
std::string DumpButForTheSubnetsMtuRule(Model model) {
  for (const char* id : {"sg-nodes", "sg-pool"}) {
    model.groups[id].rules.erase(PathMtuDiscovery("10.0.0.0/24"));
  }
  return model.Dump();
}

// Once a Classic ELB has lost a group of the operator's, nothing says whose the rule from it was.
// A run that fails between the two writes leaves that rule, and the operator must remove it.
void RemoveRulesFromALostGroup(Model& model) {
  if (!model.elb.balancer.has_value() || model.elb.balancer->groups.contains("sg-own")) return;
  for (auto& [id, group] : model.groups) group.rules.erase(AllTraffic("sg-own"));
}

class ConvergenceTest : public testing::TestWithParam<Flavour> {};

TEST_P(ConvergenceTest, AnyHistoryEndsAsAFreshCreateDoesAndDeletesToNothing) {
  for (unsigned seed = 1; seed <= 60; ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    Dice dice(GetParam(), seed);
    Model model = EmptyAccount(GetParam());
    pb::Service service;
    for (int round = 0; round < 4; ++round) {
      service = dice.Service();
      dice.Surround(model.around);
      if (!model.Run(model.PlanEnsure(service).value(), {dice.Below(10), dice.Coin()}).ok()) {
        RemoveRulesFromALostGroup(model);
      }
      model.Ensure(service);
      ASSERT_THAT(Summary(model.Ensure(service)), testing::IsEmpty()) << service.DebugString();

      Model fresh = EmptyAccount(GetParam());
      fresh.around = model.around;
      fresh.Ensure(service);
      if (!KeepsOldHealthRules(model, service)) {
        ASSERT_EQ(DumpButForTheSubnetsMtuRule(model), DumpButForTheSubnetsMtuRule(fresh))
            << service.DebugString();
      }
    }
    // By then the Service may have lost all but its identity.
    if (dice.Coin()) service = MakeService();
    model.Run(model.PlanDelete(service).value(), {dice.Below(4), dice.Coin()}).IgnoreError();
    model.Delete(service);
    ASSERT_EQ(model.Dump(), EmptyAccount(GetParam()).Dump());
    ASSERT_THAT(Summary(model.Delete(service)), testing::IsEmpty());
  }
}

INSTANTIATE_TEST_SUITE_P(Kinds, ConvergenceTest,
                         testing::Values(Flavour::kClassic, Flavour::kNlb, Flavour::kManagedNlb,
                                         Flavour::kClassedNlb, Flavour::kIpNlb, Flavour::kAlb));

}  // namespace
}  // namespace hawser::aws::lb
