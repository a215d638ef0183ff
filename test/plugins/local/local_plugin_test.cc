#include "plugins/local/local_plugin.h"

#include <sys/stat.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "nlohmann/json.hpp"

#include "hawser/base/files.h"
#include "hawser/base/status.h"
#include "hawser/server/server.h"
#include "plugins/local/state_store.h"
#include "test/plugins/local/network.h"
#include "test/support/plugin/client.h"
#include "test/support/plugin/helpers.h"
#include "test/support/scoped.h"
#include "test/support/status_matchers.h"

namespace hawser::local {
namespace {

using sdk::FromText;
using testing::HasSubstr;

// "NET." stands for this process's own addresses.
std::string OnNet(absl::string_view text) {
  return absl::StrReplaceAll(text, {{"NET.", TestNetwork()}});
}

constexpr absl::string_view kWebPort = "ports {protocol: 'TCP' port: 18080 node_port: 18081}";
constexpr absl::string_view kNodeA =
    "nodes {name: 'a' backend: true addresses {type: NODE_ADDRESS_TYPE_INTERNAL_IP "
    "address: 'NET.101'}}";

// A running plugin and a host that leads.
struct Replica {
  std::unique_ptr<sdk::Plugin> plugin;
  std::unique_ptr<sdk::Server> server;
  sdk::PluginClient client;
  std::unique_ptr<sdk::ClientCall> leadership;

  [[nodiscard]] pb::EnsureLoadBalancersResponse Ensure(const std::string& name,
                                                       absl::string_view fields = kWebPort,
                                                       absl::string_view rest = kNodeA) const {
    const std::string text = absl::StrCat("load_balancers {service {namespace: 'ns' name: '", name,
                                          "' uid: '", name, "' ", fields, "}} ", rest);
    return client.Ensure(FromText<pb::EnsureLoadBalancersRequest>(OnNet(text))).value().at(name);
  }
  [[nodiscard]] pb::Result Delete(const std::string& name, bool dry_run = false) const {
    auto request = FromText<pb::DeleteLoadBalancerRequest>("service {uid: '" + name + "'}");
    request.set_dry_run(dry_run);
    return client.Call<pb::DeleteLoadBalancerResponse>("DeleteLoadBalancer", request)
        .value()
        .result();
  }
  [[nodiscard]] bool Has(const std::string& name) const {
    const auto request = FromText<pb::GetLoadBalancerRequest>("service {uid: '" + name + "'}");
    return client.Call<pb::GetLoadBalancerResponse>("GetLoadBalancer", request).value().exists();
  }
  [[nodiscard]] pb::ChangeRoutesResponse ChangeRoutes(const std::string& text) const {
    return client
        .Call<pb::ChangeRoutesResponse>("ChangeRoutes", FromText<pb::ChangeRoutesRequest>(text))
        .value();
  }
  [[nodiscard]] pb::ListRoutesResponse Routes(const std::string& text) const {
    return client.Call<pb::ListRoutesResponse>("ListRoutes", FromText<pb::ListRoutesRequest>(text))
        .value();
  }
  [[nodiscard]] absl::StatusOr<pb::GetInstancesResponse> Lookup(
      absl::Duration timeout = absl::Minutes(1)) const {
    return client.Call<pb::GetInstancesResponse>(
        "GetInstances", FromText<pb::GetInstancesRequest>("nodes {name: 'a'}"), {timeout});
  }
};

class LocalPluginTest : public testing::Test {
 protected:
  void SetUp() override {
    WriteInventory("[{name: a, id: i-a}, {name: b, id: i-b}]");
    one = Launch("one").value();
  }

  void WriteInventory(const std::string& instances, const std::string& pool = "NET.0/29") const {
    folder.Write(
        "config/inventory.yaml",
        OnNet("routes: true\nloadBalancer: {addressPool: " + pool + "}\ninstances: " + instances));
  }

  [[nodiscard]] absl::StatusOr<std::unique_ptr<Replica>> Launch(const std::string& name) const {
    HAWSER_ASSIGN_OR_RETURN(auto plugin, CreateLocalPlugin({.cloud_config = folder / "config"}));
    HAWSER_ASSIGN_OR_RETURN(auto server, sdk::Server::Start(folder / name, *plugin));
    const sdk::PluginClient client(folder / name);
    return std::make_unique<Replica>(
        Replica{std::move(plugin), std::move(server), client, client.Lead()});
  }

  // Differs after each write.
  [[nodiscard]] std::string StateVersion() const {
    struct stat info = {};
    stat(state_file.c_str(), &info);
    return absl::StrCat(info.st_ino, " ", info.st_ctim.tv_sec, " ", info.st_ctim.tv_nsec);
  }

  static std::string AskWeb(int address = 1) {
    return Ask(Dial(Protocol::kTcp, TestAddress(address), 18080));
  }

  ScopedFolder folder;
  ScopedLog log;
  const std::string state_file = folder / "config/state.json";
  TestBackend backend{"a", TestAddress(101), 18081};
  std::unique_ptr<Replica> one;
};

TEST_F(LocalPluginTest, ALoadBalancerIsPlannedCreatedLeftAloneAndDeleted) {
  const auto planned = one->Ensure("web", kWebPort, absl::StrCat(kNodeA, " dry_run: true"));
  EXPECT_FALSE(std::filesystem::exists(state_file));
  EXPECT_EQ(AskWeb(), "");

  const auto created = one->Ensure("web");
  EXPECT_EQ(created.DebugString(), planned.DebugString());
  ASSERT_EQ(created.result().changes_size(), 1);
  EXPECT_EQ(created.ingress(0).ip(), OnNet("NET.1"));
  EXPECT_EQ(AskWeb(), "a");
  const auto saved = nlohmann::json::parse(ReadFile(state_file).value());
  EXPECT_EQ(saved["version"], 1);
  EXPECT_EQ(saved["loadBalancers"][0]["service"], "ns/web");
  EXPECT_EQ(saved["loadBalancers"][0]["backends"][0]["address"], OnNet("NET.101"));

  const std::string version = StateVersion();
  EXPECT_EQ(one->Ensure("web").result().ShortDebugString(), "outcome: OUTCOME_DONE");
  EXPECT_EQ(one->Delete("web", /*dry_run=*/true).changes_size(), 1);
  EXPECT_EQ(one->Delete("other").ShortDebugString(), "outcome: OUTCOME_DONE");
  EXPECT_EQ(StateVersion(), version);
  EXPECT_TRUE(one->Has("web"));

  EXPECT_EQ(one->Delete("web").changes_size(), 1);
  EXPECT_FALSE(one->Has("web"));
  EXPECT_EQ(AskWeb(), "");
  EXPECT_EQ(log.With("Changed a cloud resource").size(), 2U);
}

TEST_F(LocalPluginTest, WhatCannotBeServedIsRefusedWithNothingMade) {
  const Fd taken = BindAlone(Protocol::kUdp, TestAddress(1), 18090);
  const std::pair<std::string, std::string> cases[] = {
      {"ports {protocol: 'SCTP' port: 1 node_port: 2}", "SCTP is not supported"},
      {"ports {protocol: 'TCP' port: 1}", "no node port"},
      {"ports {protocol: 'UDP' port: 18090 node_port: 2}", "cannot listen on UDP port 18090"},
      {"ip_families: 'IPv6'", "the address pool is IPv4"},
      {"load_balancer_ip: 'NET.9'", "not a usable address of the pool"},
      {"load_balancer_ip: 'NET.7'", "not a usable address of the pool"},
      {"load_balancer_ip: 'web'", "spec.loadBalancerIP"},
      {"load_balancer_source_ranges: 'all'", "spec.loadBalancerSourceRanges"},
  };
  for (const auto& [fields, want] : cases) {
    const auto response = one->Ensure("web", absl::StrCat(kWebPort, fields));
    EXPECT_THAT(response.result().message(), HasSubstr(want));
    EXPECT_EQ(response.ingress_size() + response.result().changes_size(), 0);
  }
  EXPECT_FALSE(std::filesystem::exists(state_file));
  EXPECT_EQ(AskWeb(), "");
}

TEST_F(LocalPluginTest, AddressesAreHonouredMovedAndRunOut) {
  const auto at = [](int octet) {
    return absl::StrCat(kWebPort, " load_balancer_ip: 'NET.", octet, "'");
  };
  EXPECT_EQ(one->Ensure("web", at(3)).ingress(0).ip(), OnNet("NET.3"));
  EXPECT_THAT(one->Ensure("rival", at(3)).result().message(), HasSubstr("Service ns/web"));
  const pb::Change move = one->Ensure("web", at(4)).result().changes(0);
  EXPECT_TRUE(move.changes_address() && move.interrupts_traffic());
  EXPECT_EQ(AskWeb(3), "");
  EXPECT_EQ(AskWeb(4), "a");
  EXPECT_EQ(one->Ensure("lost", absl::StrCat(kWebPort, " ingress {ip: 'NET.6'}")).ingress(0).ip(),
            OnNet("NET.6"));
  for (const char* name : {"1", "2", "3", "5"}) {
    EXPECT_EQ(one->Ensure(name).ingress(0).ip(), TestNetwork() + name);
  }
  EXPECT_THAT(one->Ensure("late").result().message(), HasSubstr("is full"));
  EXPECT_FALSE(one->Has("late"));
}

TEST_F(LocalPluginTest, UndecidedNodesAreKeptButNotAdded) {
  const auto with = [](absl::string_view marks) {
    return absl::StrReplaceAll(kNodeA, {{"backend: true", marks}});
  };
  EXPECT_EQ(one->Ensure("web").result().changes_size(), 1);
  EXPECT_EQ(
      one->Ensure("web", kWebPort, with("backend: true undecided: true")).result().changes_size(),
      0);
  EXPECT_EQ(one->Ensure("new", kWebPort, with("backend: true undecided: true")).ingress_size(), 1);
  EXPECT_EQ(AskWeb(1), "a");
  EXPECT_EQ(AskWeb(2), "");
  EXPECT_EQ(one->Ensure("web", kWebPort, with("")).result().changes(0).fields(0).from(),
            OnNet("a=NET.101"));
}

TEST_F(LocalPluginTest, ForwardsAgainAfterARestartAndKeepsEverySetting) {
  const std::string fields =
      absl::StrCat(kWebPort,
                   " ports {protocol: 'UDP' port: 18080 node_port: 18081} session_affinity: "
                   "'ClientIP' load_balancer_source_ranges: 'NET.0/24'");
  const std::string local =
      absl::StrCat(kWebPort, " external_traffic_policy: 'Local' health_check_node_port: 18082");
  EXPECT_EQ(one->Ensure("web", fields).result().changes_size(), 1);
  EXPECT_EQ(one->Ensure("local", local).result().changes_size(), 1);
  one.reset();
  EXPECT_EQ(AskWeb(), "");
  one = Launch("one").value();
  EXPECT_EQ(AskWeb(), "a");
  EXPECT_EQ(one->Ensure("web", fields).result().changes_size(), 0);
  EXPECT_EQ(one->Ensure("local", local).result().changes_size(), 0);
}

TEST_F(LocalPluginTest, TwoReplicasShareTheStateAndTheAddresses) {
  auto two = Launch("two").value();
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 6; ++i) {
      threads.emplace_back([&, i] {
        EXPECT_EQ((i % 2 == 0 ? one : two)->Ensure(std::to_string(i)).ingress_size(), 1);
      });
    }
  }
  EXPECT_EQ(DecodeState(ReadFile(state_file).value()).value().load_balancers.size(), 6U);
  one.reset();
  for (int address = 1; address <= 6; ++address) {
    EXPECT_TRUE(sdk::Eventually([&] { return AskWeb(address) == "a"; }));
  }
}

TEST_F(LocalPluginTest, AnEditOfTheStateFileIsDrift) {
  EXPECT_EQ(one->Ensure("web").ingress_size(), 1);
  folder.Write("config/state.json", R"({"version": 1, "loadBalancers": [], "routes": []})");
  EXPECT_TRUE(sdk::Eventually([] { return AskWeb().empty(); }));
  EXPECT_EQ(one->Ensure("web").result().changes(0).action(), pb::CHANGE_ACTION_CREATE);
}

TEST_F(LocalPluginTest, ACorruptStateFileIsNeverOverwritten) {
  EXPECT_EQ(one->Ensure("web").ingress_size(), 1);
  const std::pair<std::string, std::string> cases[] = {
      {"", "not JSON"},
      {R"({"version": 1, "loadBal)", "not JSON"},
      {"[]", "\"version\" must be"},
      {R"({"version": 2})", "its version is 2"},
      {R"({"version": 1, "routes": []})", "\"loadBalancers\" must be a list"},
      {R"({"version": 1, "loadBalancers": [], "routes": [7]})", "routes[0]"},
  };
  for (const auto& [text, want] : cases) {
    folder.Write("config/state.json", text);
    EXPECT_THAT(one->Ensure("other").result().message(), HasSubstr(want));
    EXPECT_EQ(one->Delete("web").outcome(), pb::OUTCOME_FAILED);
    EXPECT_THAT(Launch("two"), FailsWith(state_file + " is corrupt"));
    EXPECT_THAT(ReadFile(state_file), IsOkAndHolds(text));
    EXPECT_EQ(AskWeb(), "a");
  }
}

TEST_F(LocalPluginTest, RoutesAreATableWithBlackholes) {
  const std::string creates =
      "creates {destination_cidr: '10.0.1.0/24' node_name: 'a'}"
      "creates {destination_cidr: '10.0.2.0/24' node_name: 'b'}"
      "creates {destination_cidr: '10.0.1.0/24' node_name: 'b'}"
      "creates {destination_cidr: '10.0.3.0/24' node_name: 'ghost'}"
      "creates {destination_cidr: 'nonsense' node_name: 'a'}";
  const auto planned = one->ChangeRoutes(creates + "dry_run: true");
  EXPECT_EQ(one->Routes("").routes_size(), 0);
  const auto made = one->ChangeRoutes(creates);
  EXPECT_EQ(made.DebugString(), planned.DebugString());
  EXPECT_EQ(made.create_results(1).changes_size(), 1);
  EXPECT_THAT(made.create_results(2).message(), HasSubstr("already routed"));
  EXPECT_THAT(made.create_results(3).message(), HasSubstr("not in the inventory"));
  EXPECT_EQ(made.create_results(4).failure_kind(), pb::FAILURE_KIND_INVALID_INPUT);
  const std::string version = StateVersion();
  EXPECT_EQ(one->ChangeRoutes(creates).create_results(0).ShortDebugString(),
            "outcome: OUTCOME_DONE");
  EXPECT_EQ(StateVersion(), version);
  EXPECT_EQ(one->Routes("nodes {name: 'a' provider_id: 'local://i-a'}").ShortDebugString(),
            R"(routes { name: "10.0.1.0/24" destination_cidr: "10.0.1.0/24" node_name: "a" } )"
            R"(routes { name: "10.0.2.0/24" destination_cidr: "10.0.2.0/24" })");

  const auto moved = one->ChangeRoutes(
      "deletes {destination_cidr: '10.0.1.0/24' node_name: 'b'}"
      "deletes {destination_cidr: '10.0.2.0/24'}"
      "creates {destination_cidr: '10.0.2.0/24' node_name: 'a'}"
      "creates {destination_cidr: '10.0.3.0/24' node_name: 'b'}");
  EXPECT_EQ(moved.delete_results(0).changes_size(), 0);
  EXPECT_EQ(moved.create_results(0).changes_size(), 1);
  WriteInventory("[{name: a, id: i-a, state: terminated}]");
  EXPECT_TRUE(sdk::Eventually([&] { return one->Routes("").routes(0).blackhole(); }));
  EXPECT_TRUE(one->Routes("").routes(2).blackhole());
}

TEST_F(LocalPluginTest, FollowsTheInventoryAndKeepsTheLastGoodOne) {
  for (const auto& [text, cause] : {std::pair("", "is empty"), std::pair("routes: true", "a list"),
                                    std::pair("instances: []\nstateFile: .s", "cannot change")}) {
    folder.Write("config/inventory.yaml", text);
    EXPECT_TRUE(sdk::Eventually([&, want = cause] { return !log.With(want).empty(); }));
    EXPECT_EQ(one->Lookup().value().instances(0).provider_id(), "local://i-a");
  }
  folder.Write("config/inventory.yaml", "instances: []\nlatency: 1h");
  EXPECT_TRUE(sdk::Eventually([&] {
    const auto described =
        one->client.Call<pb::DescribeResponse>("Describe", pb::DescribeRequest());
    return !described.value().capabilities().load_balancers() &&
           !described.value().capabilities().routes();
  }));
  EXPECT_FALSE(one->Lookup(absl::Milliseconds(200)).ok());
  EXPECT_TRUE(one->server->Drain(absl::Minutes(1)));
}

TEST(StateStoreTest, EditsThatQueueUpShareOneWrite) {
  constexpr int kEdits = 50;
  const ScopedFolder folder;
  int writes = 0;
  std::atomic<int> started = 0;
  StateStore store(folder / "new/state.json", [&](const State&) { ++writes; });
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < kEdits; ++i) {
      threads.emplace_back([&, i] {
        ++started;
        const auto edit = [&](State& state) {
          sdk::Eventually([&] { return started == kEdits; });
          state.routes[Cidr::Parse(absl::StrCat("10.0.", i, ".0/24")).value()] = "a";
        };
        EXPECT_THAT(store.Update(edit), IsOk());
      });
    }
  }
  EXPECT_EQ(DecodeState(ReadFile(folder / "new/state.json").value()).value().routes.size(), kEdits);
  EXPECT_GT(writes, 0);
  EXPECT_LT(writes, kEdits / 2);
}

}  // namespace
}  // namespace hawser::local
