#include <filesystem>
#include <set>
#include <string>

#include "gtest/gtest.h"

#include "hawser/base/files.h"
#include "test/fuzz/targets/targets.h"

namespace hawser::fuzz {
namespace {

namespace fs = std::filesystem;

std::set<std::string> NamesIn(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

class ReplayTest : public testing::TestWithParam<Target> {};

// A seed that is refused would leave the fuzzer at the first check. A past finding has only to
// return.
TEST_P(ReplayTest, SeedsAreAcceptedAndFindingsStayMended) {
  const fs::path folder = fs::path(HAWSER_SEEDS_DIR) / GetParam().name;
  ASSERT_FALSE(NamesIn(folder).empty());
  for (const std::string& name : NamesIn(folder)) {
    const absl::StatusOr<std::string> input = ReadFile(folder / name);
    ASSERT_TRUE(input.ok()) << input.status();
    const absl::Status status = GetParam().run(*input);
    EXPECT_TRUE(status.ok() || name.starts_with("found-")) << folder / name << ": " << status;
  }
}

INSTANTIATE_TEST_SUITE_P(Fuzz, ReplayTest, testing::ValuesIn(kTargets),
                         [](const auto& test) { return test.param.name; });

// `./dev fuzz` learns the targets from these folders.
TEST(SeedsTest, EachFolderHasItsTarget) {
  std::set<std::string> targets;
  for (const Target& target : kTargets) targets.insert(target.name);
  EXPECT_EQ(NamesIn(HAWSER_SEEDS_DIR), targets);
}

}  // namespace
}  // namespace hawser::fuzz
