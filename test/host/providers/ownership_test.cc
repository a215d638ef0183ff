#include "host/providers/ownership.h"

#include <string>

#include "gmock/gmock.h"

#include "host/kube/model/names.h"
#include "test/host/fakes/fake_cluster.h"
#include "test/host/fakes/fake_plugin.h"
#include "test/support/fake_executor.h"

namespace hawser::host {
namespace {

constexpr auto kSilent = pb::INSTANCE_STATE_UNSPECIFIED;
constexpr auto kFinds = pb::INSTANCE_STATE_RUNNING;
constexpr auto kMisses = pb::INSTANCE_STATE_NOT_FOUND;
constexpr auto kDisowns = pb::INSTANCE_STATE_NOT_MANAGED;

std::string Describe(const NodeOwner& owner) {
  if (owner.owner.has_value()) return *owner.owner == 0 ? "a" : "b";
  if (owner.contested) return "contested";
  return owner.state == NodeOwner::State::kForeign ? "foreign" : "undecided";
}

TEST(OwnershipTest, FollowsPrefixesLabelsAndAnswers) {
  const struct {
    std::string name, provider_id, label;
    std::vector<pb::InstanceState> from_a, from_b;
    std::string want;
    bool b_started = true;
  } cases[] = {
      {"own prefix", "a://1", "", {}, {}, "a"},
      {"own prefix, though not found", "a://1", "", {kMisses}, {}, "a"},
      {"no prefix matches", "metal://1", "", {}, {}, "foreign"},
      {"not managed", "a://1", "", {kFinds, kDisowns}, {}, "foreign"},
      {"released", "a://1", "None", {kFinds}, {}, "foreign"},
      {"the label rules the only candidate out", "a://1", "b", {}, {}, "foreign"},
      {"an id with no scheme", "lab.i-1", "", {}, {}, "b"},
      {"shared prefix, nobody asked", "both://1", "", {}, {}, "undecided"},
      {"shared prefix, one silent", "both://1", "", {kFinds}, {kSilent}, "undecided"},
      {"shared prefix, one finds", "both://1", "", {kMisses}, {kFinds}, "b"},
      {"shared prefix, both find", "both://1", "", {kFinds}, {kFinds}, "contested"},
      {"shared prefix, labelled", "both://1", "b", {kFinds}, {}, "b"},
      {"no id, none finds", "", "", {kMisses}, {kMisses}, "foreign"},
      {"an error keeps the last answer", "", "", {kFinds, kSilent}, {kMisses}, "a"},
      {"lost from sight", "", "", {kFinds, kMisses}, {kMisses}, "a"},
      {"moved", "", "", {kFinds, kMisses}, {kMisses, kFinds}, "b"},
      {"never described, no match", "metal://1", "", {}, {}, "undecided", false},
      {"never described, not found", "", "", {kMisses}, {}, "undecided", false},
      {"never described, found by another", "", "", {kFinds}, {}, "a", false},
      {"never described, another's prefix", "a://1", "", {}, {}, "a", false},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    FakeExecutor executor;
    FakePlugin a(executor, "a");
    FakePlugin b(executor, "b");
    a.declared.add_provider_id_prefixes("both://");
    b.declared.add_provider_id_prefixes("both://");
    b.declared.set_accepts_bare_provider_ids(true);
    a.Start();
    if (c.b_started) b.Start();
    kube::Node node = ReadyNode("n");
    node.provider_id = c.provider_id;
    if (!c.label.empty()) node.labels = {{kube::kProviderKey, c.label}};
    kube::Store<kube::Node> nodes;
    nodes.Put(node);
    Ownership ownership({&a, &b}, nodes);
    for (const auto state : c.from_a) ownership.Record(0, node, state, executor.Now());
    for (const auto state : c.from_b) ownership.Record(1, node, state, executor.Now());
    EXPECT_EQ(Describe(ownership.OwnerOf(node)), c.want);
  }
}

TEST(OwnershipTest, EvidenceBelongsToOneProcessAndOneNode) {
  FakeExecutor executor;
  FakePlugin a(executor, "a");
  a.Start();
  kube::Store<kube::Node> nodes;
  kube::Node node = ReadyNode("n");
  nodes.Put(node);
  Ownership ownership({&a}, nodes);
  const absl::Time now = executor.Now();

  ownership.Record(0, node, kFinds, now);
  ownership.Record(0, node, kMisses, now - absl::Seconds(1));
  EXPECT_EQ(ownership.SightingOf(0, node).state, kFinds) << "an overtaken answer counted";

  ownership.Record(0, node, kMisses, now + absl::Seconds(1));
  ownership.Record(0, node, kSilent, now + absl::Seconds(2));
  ownership.Record(0, node, kMisses, now + absl::Seconds(3));
  EXPECT_EQ(ownership.SightingOf(0, node).missing_since, now + absl::Seconds(3));

  a.Stop();
  a.Start();
  EXPECT_FALSE(ownership.SightingOf(0, node).found_this_run);
  EXPECT_EQ(ownership.last_found(0), absl::InfinitePast());

  node.uid = "successor";
  nodes.Put(node);
  EXPECT_FALSE(ownership.SightingOf(0, node).claimed);
}

}  // namespace
}  // namespace hawser::host
