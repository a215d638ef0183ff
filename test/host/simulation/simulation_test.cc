// HAWSER_SEEDS=FIRST-LAST runs other seeds, and a single seed also prints the host's log.
#include "test/host/simulation/simulation.h"

#include <cstdlib>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"

#include "hawser/base/log.h"

namespace hawser::host::simulation {
namespace {

constexpr int kSteps = 150;

class SimulationTest : public testing::Test {
 public:
  SimulationTest() {
    SetLogSinkForTest([](absl::string_view /*line*/) {});
  }
  ~SimulationTest() override { SetLogSinkForTest(nullptr); }
};

TEST_F(SimulationTest, KeepsEveryPromiseAndConverges) {
  const char* chosen = std::getenv("HAWSER_SEEDS");  // NOLINT(concurrency-mt-unsafe): one thread.
  const std::pair<std::string, std::string> range =
      absl::StrSplit(chosen == nullptr ? "1-200" : chosen, '-');
  uint64_t first = 0;
  uint64_t last = 0;
  ASSERT_TRUE(absl::SimpleAtoi(range.first, &first) &&
              absl::SimpleAtoi(range.second.empty() ? range.first : range.second, &last));
  if (first == last) SetLogSinkForTest(nullptr);
  for (uint64_t seed = first; seed <= last; ++seed) {
    EXPECT_EQ(Simulation(seed, Sabotage::kNone).Run(kSteps), "")
        << "HAWSER_SEEDS=" << seed << " replays it";
  }
}

TEST_F(SimulationTest, CatchesEachSabotageAndReplaysIt) {
  const std::pair<Sabotage, const char*> cases[] = {
      {Sabotage::kStoppedIsCalledTerminated, "the Node of a living instance was deleted"},
      {Sabotage::kAddressesAreWiped, "untainted without its addresses"},
      {Sabotage::kDeletesOnlyPretend, "a load balancer exists with no finalizer"},
      {Sabotage::kOldLeaderIsNotFenced, "two writers act on"},
      {Sabotage::kForeignNodeLooksOwned, "a foreign"},
  };
  for (const auto& [sabotage, promise] : cases) {
    uint64_t seed = 0;
    std::string found;
    while (++seed <= 50 && found.find(promise) == std::string::npos) {
      found = Simulation(seed, sabotage).Run(kSteps);
    }
    EXPECT_THAT(found, testing::HasSubstr(promise));
    EXPECT_EQ(Simulation(seed - 1, sabotage).Run(kSteps), found);
  }
}

}  // namespace
}  // namespace hawser::host::simulation
