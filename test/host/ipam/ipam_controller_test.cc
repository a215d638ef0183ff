#include "host/controllers/ipam/ipam_controller.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <random>

#include "gmock/gmock.h"

#include "hawser/base/log.h"
#include "host/kube/model/names.h"
#include "test/host/fakes/fake_cluster.h"
#include "test/host/fakes/fake_plugin.h"
#include "test/support/fake_executor.h"

namespace hawser::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The allocator of one term of leadership.
struct Term {
  Term(Executor& executor, kube::Store<kube::Node>& nodes, Plugin& plugin, kube::Api& api,
       kube::EventRecorder& events, const IpamSettings& settings)
      : providers(executor, {&plugin}, nodes, events, {}),
        controller({executor, nodes, providers, api, events}, settings) {}
  Providers providers;
  IpamController controller;
};

struct Scene {
  Scene() {
    SetLogSinkForTest([](absl::string_view /*line*/) {});
    plugin.declared.mutable_capabilities()->set_pod_cidrs(true);
    plugin.Start();
  }
  ~Scene() { SetLogSinkForTest(nullptr); }

  void Join(kube::Node node, const std::string& cloud_cidr = "") {
    plugin.SetInstance(node.name, pb::INSTANCE_STATE_RUNNING);
    if (!cloud_cidr.empty()) plugin.instances[node.name].add_pod_cidrs(cloud_cidr);
    cluster.Put(std::move(node));
  }
  void Pass(absl::Duration duration = absl::Seconds(1)) { executor.RunFor(duration); }

  FakeExecutor executor;
  FakeCluster cluster{executor};
  FakePlugin plugin{executor, "a"};
};

struct IpamTest : testing::Test, Scene {
  void Lead() {
    Pass();
    term = std::make_unique<Term>(executor, cluster.node_cache, plugin, cluster, cluster, settings);
    Pass();
  }
  const std::vector<std::string>& CidrsOf(const std::string& name) {
    return cluster.nodes.at(name).pod_cidrs;
  }

  IpamSettings settings{.ranges = {Blocks(*Cidr::Parse("10.0.0.0/23"), 24)}};
  std::unique_ptr<Term> term;
};

TEST_F(IpamTest, AFullRangeIsReportedOnceAndADeletionEndsTheWait) {
  for (const char* name : {"n1", "n2", "n3"}) Join(ReadyNode(name));
  Lead();
  Pass(absl::Minutes(5));
  EXPECT_EQ(cluster.patches.size(), 4U);
  EXPECT_THAT(cluster.Events("n3", "FailedToAllocatePodCIDR"), ElementsAre(HasSubstr("is full")));
  EXPECT_THAT(cluster.Events("n3", "CIDRNotAvailable"),
              ElementsAre("Node n3 status is now: CIDRNotAvailable"));

  cluster.RemoveNode("n2");
  Pass(absl::Milliseconds(100));
  EXPECT_THAT(CidrsOf("n3"), ElementsAre("10.0.1.0/24"));
  EXPECT_EQ(cluster.nodes["n3"].pod_cidr_claim, "");
  EXPECT_THAT(term->controller.problems().all(), IsEmpty());
}

TEST_F(IpamTest, ForeignAndDeletingNodesKeepTheirBlocksAndGetNone) {
  kube::Node foreign = ReadyNode("foreign", "metal");
  cluster.Put(foreign);
  foreign.name = foreign.uid = "holder";
  foreign.pod_cidrs = {"10.0.0.0/24"};
  cluster.Put(foreign);
  kube::Node deleting = ReadyNode("deleting");
  deleting.deleting = true;
  Join(deleting);
  Join(ReadyNode("n1"));
  Lead();
  EXPECT_THAT(CidrsOf("n1"), ElementsAre("10.0.1.0/24"));
  EXPECT_EQ(cluster.patches.size(), 2U);
  EXPECT_THAT(term->controller.problems().all(), IsEmpty());
}

TEST_F(IpamTest, NothingIsWrittenFromAHalfReadList) {
  Lead();
  cluster.node_cache.SetHealth(absl::UnavailableError("listing"));
  Join(ReadyNode("n1"));
  Pass(absl::Minutes(3));
  EXPECT_THAT(cluster.patches, IsEmpty());
  cluster.node_cache.SetHealth(absl::OkStatus());
  Pass(absl::Milliseconds(100));
  EXPECT_THAT(CidrsOf("n1"), ElementsAre("10.0.0.0/24"));
}

TEST_F(IpamTest, AThousandNodesTakeTwoWritesEachAndARestartNone) {
  settings.ranges = {Blocks(*Cidr::Parse("10.0.0.0/14"), 24)};
  for (int i = 0; i < 1000; ++i) Join(ReadyNode(absl::StrCat("n", i)));
  Lead();
  Pass();
  Lead();
  EXPECT_EQ(cluster.patches.size(), 2000U);
}

TEST_F(IpamTest, ARangeThatTheCloudReusedWaitsForItsOldNodeToGo) {
  settings = {.from_cloud = true};
  Join(ReadyNode("old"), "10.9.0.0/24");
  Lead();
  Join(ReadyNode("new"), "10.9.0.0/25");
  Pass(absl::Minutes(5));
  EXPECT_THAT(CidrsOf("new"), IsEmpty());
  EXPECT_EQ(cluster.nodes["new"].network_unavailable, kube::ConditionStatus::kAbsent);
  EXPECT_THAT(cluster.Events("new", "FailedToAllocatePodCIDR"),
              ElementsAre(HasSubstr("10.9.0.0/24 of Node old")));
  cluster.RemoveNode("old");
  Pass();
  EXPECT_THAT(CidrsOf("new"), ElementsAre("10.9.0.0/25"));
  EXPECT_EQ(cluster.nodes["new"].network_unavailable, kube::ConditionStatus::kFalse);
}

TEST_F(IpamTest, TheNetworkConditionIsLeftToTheRouteControllerIfThereIsOne) {
  settings = {.from_cloud = true, .routes = true};
  Join(ReadyNode("n1"), "10.9.0.0/24");
  Lead();
  EXPECT_THAT(CidrsOf("n1"), ElementsAre("10.9.0.0/24"));
  EXPECT_EQ(cluster.nodes["n1"].network_unavailable, kube::ConditionStatus::kAbsent);
}

// A replica whose cache lags by seconds, and whose writes are lost, late, or applied with the reply
// lost. They still arrive after its term has ended.
class ShakyReplica final : public kube::Api {
 public:
  ShakyReplica(Scene& scene, std::mt19937& random) : scene_(scene), random_(random) {
    cache.EndList();
    mirror_ =
        scene.cluster.node_cache.OnChange([this](const NodePtr& before, const NodePtr& after) {
          last_ = std::max(last_, scene_.executor.Now() + Delay(4));
          scene_.executor.PostAt(last_, [this, before, after] {
            after == nullptr ? cache.Erase(before->name) : cache.Put(*after);
          });
        });
  }

  Future<absl::StatusOr<kube::ResourceVersion>> Patch(const kube::ObjectRef& object,
                                                      kube::Subresource subresource,
                                                      std::string patch) override {
    const Promise<absl::StatusOr<kube::ResourceVersion>> reply;
    const uint64_t fate = calm ? 9 : random_() % 10;
    if (fate < 3) reply.Set(absl::DeadlineExceededError("no reply"));
    if (fate == 0) return reply.future();
    scene_.executor.PostAt(scene_.executor.Now() + Delay(20), [=, this] {
      scene_.cluster.Patch(object, subresource, patch).Then([=](auto outcome) {
        if (fate >= 3) reply.Set(std::move(outcome));
      });
    });
    return reply.future();
  }
  Future<absl::Status> Delete(const kube::ObjectRef& object,
                              kube::ResourceVersion /*version*/) override {
    ADD_FAILURE() << "the allocator deleted " << object.name;
    return Future(absl::OkStatus());
  }

  bool calm = false;
  kube::Store<kube::Node> cache;
  std::unique_ptr<Term> term;

 private:
  absl::Duration Delay(uint64_t most_seconds) {
    return absl::Milliseconds(calm || random_() % 3 > 0 ? 1 : random_() % (most_seconds * 1000));
  }

  Scene& scene_;
  std::mt19937& random_;
  absl::Time last_ = absl::InfinitePast();
  Subscription mirror_;
};

// The pod CIDRs that more than one Node has.
std::vector<std::string> Doubles(const FakeCluster& cluster) {
  std::set<std::string> seen;
  std::vector<std::string> doubles;
  for (const auto& [name, node] : cluster.nodes) {
    for (const std::string& cidr : node.pod_cidrs) {
      if (!seen.insert(cidr).second) doubles.push_back(cidr);
    }
  }
  return doubles;
}

// Terms even overlap here, which a Lease would prevent.
void RunChurn(unsigned seed, const IpamSettings& settings) {
  constexpr size_t kBlocks = 8;
  std::mt19937 random(seed);
  Scene scene;
  FakeCluster& cluster = scene.cluster;
  cluster.watch_lag = absl::ZeroDuration();
  std::deque<ShakyReplica> replicas;
  for (int i = 0; i < 3; ++i) replicas.emplace_back(scene, random);
  const auto lead = [&](ShakyReplica& replica) {
    replica.term = std::make_unique<Term>(scene.executor, replica.cache, scene.plugin, replica,
                                          cluster, settings);
  };
  const Subscription check = cluster.node_cache.OnChange(
      [&](const auto&, const auto&) { EXPECT_THAT(Doubles(cluster), IsEmpty()); });

  for (int step = 0; step < 80; ++step) {
    const std::string name = absl::StrCat("n", random() % 12);
    if (random() % 4 == 0) {
      for (ShakyReplica& replica : replicas) {
        if (random() % 4 > 0) replica.term.reset();
      }
      lead(replicas[random() % replicas.size()]);
    } else if (cluster.nodes.contains(name)) {
      cluster.RemoveNode(name);
    } else {
      kube::Node node = ReadyNode(name);
      absl::StrAppend(&node.uid, "-", step);
      scene.Join(node, absl::StrCat("10.0.", random() % kBlocks, ".0/24"));
    }
    scene.Pass(absl::Milliseconds(random() % 1500));
  }

  // Once all is calm, nothing has leaked: every block that can be given out is.
  for (ShakyReplica& replica : replicas) {
    replica.calm = true;
    replica.term.reset();
  }
  lead(replicas.front());
  scene.Pass(absl::Seconds(100));
  std::set<std::string> offered;
  size_t served = 0;
  for (const auto& [name, node] : cluster.nodes) {
    offered.insert(scene.plugin.instances[name].pod_cidrs(0));
    served += node.pod_cidrs.empty() ? 0 : 1;
    EXPECT_EQ(node.pod_cidr_claim, "") << name;
  }
  EXPECT_EQ(served, settings.from_cloud ? offered.size() : std::min(kBlocks, cluster.nodes.size()));
}

TEST(IpamChurnTest, NoBlockIsGivenTwiceOrLeaked) {
  const IpamSettings settings{
      .ranges = {Blocks(*Cidr::Parse("10.0.0.0/20"), 24), Blocks(*Cidr::Parse("fd00::/61"), 64)}};
  for (unsigned seed = 0; seed < 40 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RunChurn(seed, settings);
  }
}

TEST(IpamChurnTest, NoRangeOfTheCloudIsGivenTwiceOrLeaked) {
  for (unsigned seed = 0; seed < 20 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RunChurn(seed, {.from_cloud = true});
  }
}

}  // namespace
}  // namespace hawser::host
