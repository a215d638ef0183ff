#include "plugins/local/inventory.h"

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"

#include "test/support/plugin/helpers.h"
#include "test/support/status_matchers.h"

namespace hawser::local {
namespace {

constexpr absl::string_view kCleanInventory = R"(providerIDPrefix: "lab://"
latency: 50ms
stateFile: "s.json"
loadBalancer:
  addressPool: 127.0.100.0/24
volumes:
  csiDriver: "disk.example.com"
  disks:
    - {id: "d-1", region: "lab", zones: ["lab-a", "lab-b"]}
    - {id: "d-2", region: "", zones: []}
routes: true
instances:
  - name: "node-1"
    id: "i-1"
    state: stopped
    type: "small"
    region: "lab"
    zone: "lab-a"
    labels:
      "example.com/Rack": "R1"
    addresses:
      - {type: InternalIP, address: "fd00::1"}
      - {type: Hostname, address: "one"}
    podCIDRs:
      - "10.244.1.0/24"
      - "fd00:1::/64"
)";

TEST(InventoryTest, ReadsAnyLetterCaseAndPrintsWhatReadsBackTheSame) {
  const auto untidy = ParseInventory(R"(
PROVIDERIDPREFIX: " lab:// "
Latency: 50MS
statefile: s.json
loadbalancer: {AddressPool: 127.0.100.9/24}
Routes: Yes
Volumes:
  CSIDriver: disk.example.com
  Disks: [{ID: d-2}, {ID: d-1, Region: lab, Zones: [lab-a, " lab-b "]}]
Instances:
  - {Name: Node-1, ID: i-1, State: STOPPED, Type: small, Region: lab, Zone: lab-a,
     Labels: {example.com/Rack: R1}, PodCidrs: [10.244.1.7/24, "FD00:1::/64"],
     Addresses: [{TYPE: internalip, Address: "FD00:0::1"}, {type: HOSTNAME, address: one}]}
)");
  ASSERT_THAT(untidy, IsOk());
  EXPECT_EQ(FormatInventory(*untidy), kCleanInventory);
  EXPECT_EQ(FormatInventory(ParseInventory(kCleanInventory).value()), kCleanInventory);
}

TEST(InventoryTest, AnExplicitlyEmptyListIsValid) {
  EXPECT_EQ(FormatInventory(ParseInventory("instances: []").value()),
            "providerIDPrefix: \"local://\"\nlatency: 0\nstateFile: \"state.json\"\n"
            "routes: false\ninstances: []\n");
}

TEST(InventoryTest, NamesEachKindOfMistake) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "empty"},
      {"# only a comment\n", "empty"},
      {"routes: true", "instances must be a list"},
      {"instances:", "instances must be a list"},
      {"- a", "must be a map"},
      {"instances:\n- {name: n, id: \xFC}", "line 2: it is not UTF-8"},
      {"instances: [", "line 1"},
      {"instances: []\nInstances: []", "line 2: the key \"Instances\" is given twice"},
      {"instances: []\nlatency: 5", "line 2: latency"},
      {"instances: []\nlatency: -1s", "must not be negative"},
      {"instances: []\nroutes: maybe", "is not true or false"},
      {"instances: []\nproviderIDPrefix: local", "is not of the form"},
      {"instances: []\nloadBalancer:", "map of addressPool"},
      {"instances: []\nloadBalancer: {}", "addressPool is missing"},
      {"instances: []\nloadBalancer: {addressPool: 1.2.3.4}", "1.2.3.4"},
      {"instances: []\nloadBalancer: {addressPool: 0.0.0.0/0}", "must not hold 0.0.0.0"},
      {"instances: [node]", "an instance must be a map"},
      {"instances: [{name: a}]", "id is missing"},
      {"instances: [{name: a b, id: a}]", "holds a space"},
      {"instances: [{name: [a], id: a}]", "expected a single value"},
      {"instances: [{name: a, id: a, labels: [x]}]", "labels: expected a map"},
      {"instances: [{name: a, id: a, addresses: 1.2.3.4}]", "addresses: expected a list"},
      {"instances: [{name: a, id: a, addresses: [{type: IP, address: x}]}]", "none of InternalIP"},
      {"instances: [{name: a, id: a, addresses: [{type: Hostname, address: a/b}]}]", "host name"},
      {"instances: [{name: a, id: a, podCIDRs: 10.0.0.0/24}]", "podCIDRs: expected a list"},
      {"instances: [{name: a, id: a, podCIDRs: [10.0.0.0]}]", "is not a CIDR"},
      {"instances: []\nvolumes:", "map of csiDriver"},
      {"instances: []\nvolumes: {disks: []}", "csiDriver is missing"},
      {"instances: []\nvolumes: {csiDriver: d, disks: x}", "disks: expected a list"},
      {"instances: []\nvolumes: {csiDriver: d, disks: [{id: a}, {id: a}]}", "listed twice"},
      {"instances: []\nvolumes: {csiDriver: d, disks: [{id: a, zones: [[z]]}]}", "single values"},
  };
  for (const auto& [text, want] : cases) EXPECT_THAT(ParseInventory(text), FailsWith(want)) << text;
}

TEST(InventoryTest, ReportsAllMistakesOnOneLine) {
  const auto result = ParseInventory(R"(instances:
  - name: a
    id: i-1
    zoen: x
  - name: A
    id: i-1
    state: paused
    addresses: [{type: InternalIP, address: 1.2.3}]
)");
  EXPECT_THAT(
      std::string(result.status().message()),
      testing::MatchesRegex("line 4: unknown key .zoen.; did you mean .?zone.?.?; "
                            "line 5: name: .a. is already used by the instance on line 2; "
                            "line 6: id: [^\n]*; line 7: state: .paused. is none of [^\n]*; "
                            "line 8: address: [^\n]*1.2.3[^\n]*"));
}

TEST(InventoryTest, FindsByProviderIdElseByName) {
  const Inventory inventory = ParseInventory(kCleanInventory).value();
  const std::pair<std::string, pb::InstanceState> cases[] = {
      {"name: 'node-1'", pb::INSTANCE_STATE_STOPPED},
      {"name: 'renamed' provider_id: 'lab://i-1'", pb::INSTANCE_STATE_STOPPED},
      {"name: 'node-1' provider_id: 'lab://i-2'", pb::INSTANCE_STATE_NOT_FOUND},
      {"name: 'node-2'", pb::INSTANCE_STATE_NOT_FOUND},
      {"name: 'node-1' provider_id: 'other://i-1'", pb::INSTANCE_STATE_NOT_MANAGED},
  };
  for (const auto& [node, want] : cases) {
    pb::Instance instance;
    inventory.Describe(sdk::FromText<pb::Node>(node), instance);
    EXPECT_EQ(instance.state(), want) << node;
    EXPECT_EQ(instance.provider_id(), want == pb::INSTANCE_STATE_STOPPED ? "lab://i-1" : "");
  }
}

TEST(InventoryTest, HoldsTwentyThousandInstances) {
  std::string text = "instances:\n";
  for (int i = 0; i < 20'000; ++i) absl::StrAppend(&text, "- name: n", i, "\n  id: i", i, "\n");
  const Inventory inventory = ParseInventory(text).value();
  EXPECT_EQ(inventory.Find("", "local://i19999"), &inventory.machines.back());
}

}  // namespace
}  // namespace hawser::local
