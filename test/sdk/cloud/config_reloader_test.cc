#include "hawser/cloud/config_reloader.h"

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "gmock/gmock.h"

#include "test/support/scoped.h"
#include "test/support/status_matchers.h"

namespace hawser::cloud {
namespace {

// Its first letter stands for what only a restart may change.
struct WordConfig {
  std::string word;
  std::vector<std::string> warnings;
};

class ConfigReloaderTest : public testing::Test {
 protected:
  // Returns once the steps have come to an end with `word`, one way or the other.
  void Save(const std::string& word) {
    for (const std::string& text : {word, std::string("unreadable")}) {
      const int before = parses_;
      folder_.Write("config", text);
      parses_.wait(before);
    }
  }

  ScopedFolder folder_;
  std::atomic<int> parses_ = 0;
  ConfigReloader<WordConfig, std::string> reloader_{
      {.parse = [this](absl::string_view text) -> absl::StatusOr<WordConfig> {
         ++parses_;
         parses_.notify_all();
         if (text == "unreadable") return absl::InvalidArgumentError("no such word");
         return WordConfig{std::string(text)};
       },
       .check_change =
           [](const WordConfig& running, const WordConfig& next) {
             return running.word[0] == next.word[0] ? absl::OkStatus()
                                                    : absl::FailedPreconditionError("restart");
           },
       .open = [](const WordConfig& config) -> absl::StatusOr<std::shared_ptr<std::string>> {
         if (config.word == "ajar") return absl::InvalidArgumentError("it does not open");
         return std::make_shared<std::string>(config.word);
       }}};
};

TEST_F(ConfigReloaderTest, NoFileIsAnEmptyConfig) {
  ASSERT_THAT(reloader_.Load(""), IsOk());
  reloader_.Start();
  EXPECT_EQ(*reloader_.Get(), "");
}

TEST_F(ConfigReloaderTest, AFirstConfigThatFailsNamesItsFile) {
  EXPECT_THAT(reloader_.Load(folder_.Write("config", "ajar")), FailsWith("config: it does not"));
  EXPECT_EQ(reloader_.Get(), nullptr);
}

TEST_F(ConfigReloaderTest, OnlyAVersionThatPassesEveryStepTakesEffect) {
  ASSERT_THAT(reloader_.Load(folder_.Write("config", "apple")), IsOk());
  const std::shared_ptr<std::string> first = reloader_.Get();
  reloader_.Start();
  for (const char* refused : {"banana", "ajar"}) {
    Save(refused);
    EXPECT_EQ(reloader_.Get(), first) << refused;
  }
  Save("apricot");
  EXPECT_EQ(*reloader_.Get(), "apricot");
  EXPECT_EQ(*first, "apple");
}

}  // namespace
}  // namespace hawser::cloud
