#include <atomic>
#include <filesystem>
#include <stdexcept>

#include "absl/strings/str_join.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/flags.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/server/config_watcher.h"
#include "hawser/server/parallel.h"
#include "hawser/server/plugin_main.h"
#include "hawser/server/service.h"
#include "test/sdk/server/served_plugin.h"

namespace hawser::sdk {
namespace {

TEST(ResultTest, StatusesMapToResultsAndBack) {
  const struct {
    absl::Status status;
    std::string want;
  } cases[] = {
      {absl::OkStatus(), "outcome: OUTCOME_DONE"},
      {Annotate(Pending("m", absl::Seconds(2)), "c"),
       R"(outcome: OUTCOME_PENDING message: "c: m" retry_after { seconds: 2 })"},
      {ImplementedElsewhere(""), "outcome: OUTCOME_IMPLEMENTED_ELSEWHERE"},
      {absl::OutOfRangeError(""),
       "outcome: OUTCOME_FAILED failure_kind: FAILURE_KIND_INVALID_INPUT"},
      {absl::UnauthenticatedError(""), "outcome: OUTCOME_FAILED failure_kind: FAILURE_KIND_DENIED"},
      {absl::NotFoundError(""), "outcome: OUTCOME_FAILED failure_kind: FAILURE_KIND_TRANSIENT"},
      {WithRetryAfter(absl::ResourceExhaustedError(""), absl::Seconds(9)),
       "outcome: OUTCOME_FAILED failure_kind: FAILURE_KIND_THROTTLED retry_after { seconds: 9 }"},
  };
  for (const auto& c : cases) {
    const pb::Result result = ResultFromStatus(c.status);
    EXPECT_EQ(result.ShortDebugString(), c.want);
    EXPECT_EQ(ResultFromStatus(StatusFromResult(result)).ShortDebugString(), c.want);
  }
  EXPECT_TRUE(absl::IsUnavailable(StatusFromResult(pb::Result())));
}

TEST(CallContextTest, TheLaterWordOnAKeyWins) {
  CallContext context;
  context.UpdateObject(FromText<pb::ObjectUpdate>(
      "set_annotations {key: 'a' value: '1'} remove_labels: 'l' add_finalizers: 'f'"
      "set_conditions {type: 'T' reason: 'Old'}"));
  context.UpdateObject(FromText<pb::ObjectUpdate>(
      "remove_annotations: 'a' set_labels {key: 'l' value: '2'} remove_finalizers: 'f'"
      "set_conditions {type: 'T' reason: 'New'}"));
  context.AddEvent("Same", "text");
  context.AddEvent("Same", "text");
  const pb::Result result = context.ToResult(absl::InternalError("failed"));
  EXPECT_EQ(result.events_size(), 1);
  EXPECT_EQ(result.update().ShortDebugString(),
            R"(remove_annotations: "a" set_labels { key: "l" value: "2" } )"
            R"(set_conditions { type: "T" reason: "New" } remove_finalizers: "f")");
}

TEST(CallContextTest, ASleepEndsAtTheDeadline) {
  const CallContext context({.deadline = MonotonicNow() + absl::Milliseconds(5)});
  EXPECT_TRUE(absl::IsDeadlineExceeded(context.Sleep(absl::Hours(1))));
  EXPECT_TRUE(absl::IsDeadlineExceeded(context.CheckMayWrite()));
  EXPECT_THAT(CallContext().Sleep(absl::Milliseconds(1)), IsOk());
}

TEST(ParallelForTest, RunsEachIndexOnceWithinTheLimitAndRethrows) {
  std::vector<std::atomic<int>> runs(200);
  std::atomic<int> running = 0;
  const auto work = [&](size_t index) {
    EXPECT_LE(++running, 3);
    ParallelFor(2, 2, [&](size_t) { ++runs[index]; });
    --running;
    if (index == 7) throw std::runtime_error("seven");
  };
  EXPECT_THROW(ParallelFor(runs.size(), 3, work), std::runtime_error);
  for (const auto& count : runs) EXPECT_EQ(count, 2);
}

TEST(ServiceRulesTest, SourceRanges) {
  const auto annotation = [](const std::string& value) {
    return absl::StrCat("annotations {key: '", kSourceRangesAnnotation, "' value: '", value, "'}");
  };
  const auto ranges = [](const std::string& service) {
    const auto result = SourceRanges(FromText<pb::Service>(service));
    if (!result.ok()) return std::string(result.status().message());
    return absl::StrJoin(*result, " ", [](std::string* out, Cidr c) { *out += c.ToString(); }) +
           (AllowsAllSources(*result) ? " all" : "");
  };
  EXPECT_EQ(ranges(""), "0.0.0.0/0 all");
  EXPECT_EQ(ranges(annotation(" ")), "0.0.0.0/0 all");
  EXPECT_EQ(ranges("ip_families: 'IPv6'"), "0.0.0.0/0 ::/0 all");
  EXPECT_EQ(ranges(annotation("::/0")), "::/0");
  EXPECT_EQ(ranges(annotation("10.1.2.3/8 , 9.0.0.0/8,10.0.0.0/8")), "9.0.0.0/8 10.0.0.0/8");
  EXPECT_EQ(ranges(annotation("bad") + "load_balancer_source_ranges: ' 1.0.0.0/8'"), "1.0.0.0/8");
  EXPECT_THAT(ranges(annotation("1.0.0.0/8,bad")),
              testing::ContainsRegex("load-balancer-source-ranges.*bad"));
}

TEST(ServiceRulesTest, DefaultName) {
  EXPECT_EQ(
      DefaultLoadBalancerName(FromText<pb::Service>("uid: '6f1c0d1e-8a57-4c0b-9d53-2f0c5a1b7e44'")),
      "a6f1c0d1e8a574c0b9d532f0c5a1b7e4");
}

class ConfigWatcherTest : public testing::Test {
 protected:
  void Settle() {
    for (int i = 0; i < 4; ++i) watcher.Poll();
  }

  ScopedFolder folder;
  ScopedLog log;
  std::vector<std::string> applied;
  ConfigWatcher watcher{folder.path(), [this](absl::string_view text) {
                          if (text == "bad") return absl::InvalidArgumentError("line 1: no good");
                          applied.emplace_back(text);
                          return absl::OkStatus();
                        }};
};

TEST_F(ConfigWatcherTest, AppliesOnlyWhatHasSettled) {
  folder.Write("config", "one");
  ASSERT_THAT(watcher.Load(), IsOk());
  for (const char* partial : {"t", "tw", "two"}) {
    folder.Write("config", partial);
    watcher.Poll();
  }
  EXPECT_THAT(applied, testing::ElementsAre("one"));
  Settle();
  EXPECT_THAT(applied, testing::ElementsAre("one", "two"));
}

TEST_F(ConfigWatcherTest, KeepsTheLastGoodOneAndSaysWhyOnce) {
  folder.Write("config", "bad");
  EXPECT_THAT(watcher.Load(), FailsWith("/config: line 1: no good"));
  folder.Write("config", "one");
  ASSERT_THAT(watcher.Load(), IsOk());
  folder.Write("config", "bad");
  Settle();
  folder.Write("config", " \n");
  Settle();
  std::filesystem::remove(folder / "config");
  Settle();
  EXPECT_THAT(log.With("Keeping the last good config"),
              testing::ElementsAre(testing::HasSubstr("no good"), testing::HasSubstr("is empty"),
                                   testing::HasSubstr("no file")));
  folder.Write("config", "two");
  Settle();
  EXPECT_THAT(applied, testing::ElementsAre("one", "two"));
}

TEST_F(ConfigWatcherTest, FollowsTheSymlinkSwapOfAConfigMap) {
  folder.Write("..v1/config", "one");
  folder.Write("..v2/config", "two");
  std::filesystem::create_symlink("..v1", folder / "..data");
  std::filesystem::create_symlink("..data/config", folder / "config");
  ASSERT_THAT(watcher.Load(), IsOk());
  std::filesystem::create_symlink("..v2", folder / "..data_tmp");
  std::filesystem::rename(folder / "..data_tmp", folder / "..data");
  Settle();
  EXPECT_THAT(applied, testing::ElementsAre("one", "two"));
}

class RegionalPlugin final : public Plugin {
 public:
  explicit RegionalPlugin(std::string region) : region_(std::move(region)) {}
  std::string EffectiveSettings() const override { return region_ + " key=swordfish"; }
  absl::Status Start() override { return absl::InternalError("started\nbadly"); }
  absl::Status Describe(const pb::DescribeRequest& /*request*/,
                        pb::DescribeResponse& /*response*/) override {
    return absl::OkStatus();
  }

 private:
  std::string region_;
};

TEST(PluginMainTest, PrintsOneThingAndExits) {
  RegisterSecret("swordfish");
  const ScopedFolder folder;
  const std::string socket = "--socket=" + folder / "p.sock";
  const struct {
    std::vector<const char*> args;
    int code;
    std::string output;
  } cases[] = {
      {{"--version"}, 0, "hawser-demo [0-9.]+\n"},
      {{"--help"}, 0, ".*--socket.*--region.*"},
      {{"--check-config", "--region=mars"}, 0, "mars key=.redacted.\n"},
      {{}, 1, "hawser-demo: --socket is required\n"},
      {{"--sockte=x"}, 1, "hawser-demo: [^\n]*--sockte[^\n]*\n"},
      {{"--check-config", "--cloud-config=x"}, 1, "hawser-demo: x is bad\n"},
      {{socket.c_str()}, 1, "hawser-demo: started.nbadly\n"},
  };
  for (const auto& c : cases) {
    std::string region;
    const PluginProgram program = {
        .name = "demo",
        .add_flags = [&](FlagSet& flags) { flags.Add("region", &region, "Where."); },
        .create = [&](const PluginOptions& options) -> absl::StatusOr<std::unique_ptr<Plugin>> {
          if (!options.cloud_config.empty()) return absl::InvalidArgumentError("x is bad");
          return std::make_unique<RegionalPlugin>(region);
        }};
    std::vector<const char*> argv = {"hawser-demo"};
    argv.insert(argv.end(), c.args.begin(), c.args.end());
    const std::ostringstream output;
    std::ostream& stream = c.code == 0 ? std::cout : std::cerr;
    std::streambuf* const original = stream.rdbuf(output.rdbuf());
    // On a thread of its own, since it blocks signals.
    int code = -1;
    std::thread([&] {
      code = PluginMain(static_cast<int>(argv.size()), argv.data(), program);
    }).join();
    stream.rdbuf(original);
    EXPECT_EQ(code, c.code);
    EXPECT_THAT(output.str(), testing::MatchesRegex(c.output));
  }
}

}  // namespace
}  // namespace hawser::sdk
