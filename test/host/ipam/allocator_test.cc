#include "host/controllers/ipam/allocator.h"

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "gmock/gmock.h"

#include "host/controllers/ipam/plan.h"
#include "test/support/status_matchers.h"

namespace hawser::host {
namespace {

Cidr Net(absl::string_view text) { return Cidr::Parse(text).value(); }

std::string Give(Allocator& allocator, const kube::Node& node) {
  allocator.Observe(node);
  const auto cidrs = allocator.ReserveFromRanges(node);
  return cidrs.ok() ? JoinCidrs(*cidrs) : std::string(cidrs.status().message());
}

TEST(BlocksTest, NumbersTheBlocksOfAnyRange) {
  const struct {
    std::string range;
    int mask;
    uint64_t count;
    std::string last;
  } cases[] = {
      {"10.244.0.0/16", 24, 256, "10.244.255.0/24"},
      {"10.0.0.0/23", 26, 8, "10.0.1.192/26"},
      {"10.0.0.0/24", 24, 1, "10.0.0.0/24"},
      {"0.0.0.0/0", 32, uint64_t{1} << 32, "255.255.255.255/32"},
      {"fd00::/48", 64, 65536, "fd00:0:0:ffff::/64"},
      {"fd00::/60", 70, 1024, "fd00:0:0:f:fc00::/70"},
      {"fd00::/120", 128, 256, "fd00::ff/128"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.range);
    const Blocks blocks(Net(c.range), c.mask);
    EXPECT_EQ(blocks.count(), c.count);
    EXPECT_EQ(blocks.At(c.count - 1).ToString(), c.last);
    EXPECT_EQ(blocks.Under(Net(c.last)), (Blocks::Run{c.count - 1, c.count}));
  }
}

TEST(AllocatorTest, StepsOverServicesAndOtherNodesAndReusesABlockLast) {
  Allocator allocator(
      {.ranges = {Blocks(Net("10.0.0.0/21"), 24)}, .service_cidrs = {Net("10.0.0.0/23")}});
  allocator.Observe({.name = "smaller", .pod_cidrs = {"10.0.3.128/25"}});
  allocator.Observe({.name = "outside", .pod_cidrs = {"192.168.0.0/24", "fd00::/64"}});
  allocator.Observe({.name = "claims", .pod_cidr_claim = "10.0.5.0/24"});
  EXPECT_EQ(Give(allocator, {.name = "a"}), "10.0.2.0/24");
  EXPECT_EQ(Give(allocator, {.name = "b"}), "10.0.4.0/24");
  EXPECT_EQ(Give(allocator, {.name = "a"}), "10.0.2.0/24");
  allocator.Forget({.name = "a"});
  EXPECT_EQ(Give(allocator, {.name = "c"}), "10.0.6.0/24");
  EXPECT_EQ(Give(allocator, {.name = "d"}), "10.0.7.0/24");
  EXPECT_EQ(Give(allocator, {.name = "e"}), "10.0.2.0/24");
  EXPECT_THAT(Give(allocator, {.name = "f"}), testing::HasSubstr("10.0.0.0/21 is full"));
}

TEST(AllocatorTest, AFullSecondFamilyLeaksNothingOfTheFirst) {
  const Blocks v4(Net("10.0.0.0/22"), 24);
  Allocator allocator({.ranges = {v4, Blocks(Net("fd00::/64"), 64)}});
  EXPECT_EQ(Give(allocator, {.name = "a"}), "10.0.0.0/24,fd00::/64");
  EXPECT_THAT(Give(allocator, {.name = "b"}), testing::HasSubstr("fd00::/64 is full"));
  EXPECT_EQ(allocator.Usage(v4), 0.25);
}

TEST(AllocatorTest, KeepsAClaimOnlyIfItIsAFreeBlock) {
  for (const std::string claim : {"junk", "10.1.0.0/24", "10.0.8.0/23", "10.0.9.0/24",
                                  "10.0.7.0/24,10.0.8.0/24", "10.0.7.0/24"}) {
    Allocator allocator({.ranges = {Blocks(Net("10.0.0.0/16"), 24)}});
    allocator.Observe({.name = "other", .pod_cidrs = {"10.0.9.0/24"}});
    EXPECT_EQ(Give(allocator, {.name = "a", .pod_cidr_claim = claim}),
              claim == "10.0.7.0/24" ? claim : "10.0.0.0/24");
  }
}

TEST(AllocatorTest, AgreesWithLookingAtEveryBlock) {
  const Blocks blocks(Net("10.0.4.0/22"), 26);
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Allocator allocator({.ranges = {blocks}});
    std::map<std::string, Cidr> held;
    for (int step = 0; step < 150; ++step) {
      kube::Node node{.name = absl::StrCat(random() % 24)};
      allocator.Forget(node);
      held.erase(node.name);
      std::set<Cidr> free;
      for (uint64_t i = 0; i < blocks.count(); ++i) {
        const Cidr block = blocks.At(i);
        const auto overlaps = [&](const auto& entry) { return entry.second.Overlaps(block); };
        if (std::none_of(held.begin(), held.end(), overlaps)) free.insert(block);
      }
      ASSERT_EQ(allocator.Usage(blocks), 1 - (static_cast<double>(free.size()) / 16));
      if (random() % 3 == 0) {
        node.pod_cidrs = {
            absl::StrCat("10.0.", random() % 12, ".", random() % 256, "/", 21 + (random() % 10))};
        allocator.Observe(node);
        held[node.name] = Net(node.pod_cidrs[0]);
        continue;
      }
      const auto given = allocator.ReserveFromRanges(node);
      ASSERT_EQ(given.ok(), !free.empty());
      if (!given.ok()) continue;
      ASSERT_TRUE(free.contains(given->front()));
      held[node.name] = given->front();
    }
  }
}

TEST(ReadPodCidrsTest, TakesTheFirstOfEachFamilyAndRefusesNonsense) {
  const auto read = [](const std::vector<std::string>& texts) {
    pb::Instance instance;
    for (const std::string& text : texts) instance.add_pod_cidrs(text);
    return ReadPodCidrs(instance);
  };
  EXPECT_EQ(JoinCidrs(read({"FD00::/112", "fd01::/64", "10.0.1.9/24", "10.0.2.0/24"}).value()),
            "fd00::/112,10.0.1.0/24");
  EXPECT_THAT(read({}), FailsWith("no range"));
  EXPECT_THAT(read({"10.0.0.0/24", "x"}), FailsWith("is not a CIDR"));
  EXPECT_THAT(read({"0.0.0.0/0"}), FailsWith("cannot have"));
}

}  // namespace
}  // namespace hawser::host
