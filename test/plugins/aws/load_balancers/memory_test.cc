#include "plugins/aws/load_balancers/network/memory.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace hawser::aws::lb {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

class MemoryTest : public testing::Test {
 protected:
  absl::Time now_ = absl::UnixEpoch();
  Memory memory_{[this] { return now_; }};
};

TEST_F(MemoryTest, RecallsOnlyMachinesThatWereLatelyFit) {
  const StringSet ids = {"i-fit", "i-gone", "i-stopped", "i-untagged"};
  const Machine fit{.running = true, .in_cluster = true};
  memory_.RememberMachines(ids, {{"i-fit", fit},
                                 {"i-gone", fit},
                                 {"i-stopped", {.in_cluster = true}},
                                 {"i-untagged", {.running = true}}});
  memory_.RememberMachines({"i-gone"}, {});
  EXPECT_THAT(memory_.RecallMachines(ids), ElementsAre(Key("i-fit")));
  now_ += Memory::kMachineLifetime;
  EXPECT_THAT(memory_.RecallMachines(ids), IsEmpty());
}

TEST_F(MemoryTest, TimesADeletionUntilItIsForgotten) {
  EXPECT_EQ(memory_.TimeSpentDeleting("lb"), absl::ZeroDuration());
  now_ += absl::Minutes(11);
  EXPECT_EQ(memory_.TimeSpentDeleting("lb"), absl::Minutes(11));
  memory_.ForgetBalancer("lb");
  EXPECT_EQ(memory_.TimeSpentDeleting("lb"), absl::ZeroDuration());
}

}  // namespace
}  // namespace hawser::aws::lb
