#include "hawser/base/flags.h"

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "hawser/base/log_flags.h"
#include "hawser/base/suggest.h"
#include "test/support/status_matchers.h"

namespace hawser {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;
using Words = std::vector<std::string>;

class FlagsTest : public testing::Test {
 protected:
  FlagsTest() {
    flags.Group("Main");
    flags.Add("on", &on, "A switch.").Short('o');
    flags.Add("count", &count, "How many.").Short('c');
    flags.Add("cloud-name", &name, "Either a | b.").Placeholder("NAME");
    flags.Add("limit", &limit, "Optional.");
    flags.AddList("list", &list, "Several.");
    flags.AddArray("array", &array, "Repeatable.");
    flags.AddIgnored<int>("old", "it is gone");
  }

  bool on = false;
  int count = 7;
  std::string name;
  std::optional<absl::Duration> limit;
  Words list = {"default"};
  Words array;
  FlagSet flags;
};

TEST_F(FlagsTest, ReadsEveryFormOfAValue) {
  for (const Words& args : std::vector<Words>{{"--count=3"},
                                              {"--count", "3"},
                                              {"-c3"},
                                              {"-c=3"},
                                              {"-c", "3"},
                                              {"-oc3"},
                                              {"--count=1", "", "--count=3"}}) {
    count = 0;
    EXPECT_THAT(flags.Parse(args), IsOk());
    EXPECT_EQ(count, 3) << args[0];
  }
}

TEST_F(FlagsTest, TheNextArgumentIsTheValueWhateverItLooksLike) {
  ASSERT_THAT(flags.Parse({"--cloud_name", "--on"}), IsOk());
  EXPECT_EQ(name, "--on");
  EXPECT_FALSE(on);
  EXPECT_TRUE(flags.WasSet("cloud-name"));
  EXPECT_FALSE(flags.WasSet("on"));
  EXPECT_EQ(limit, std::nullopt);
}

TEST_F(FlagsTest, ReturnsOtherArguments) {
  EXPECT_THAT(flags.ParseWithArguments({"a", "--on", "false", "-", "--limit=0", "--", "--count"}),
              IsOkAndHolds(ElementsAre("a", "false", "-", "--count")));
  EXPECT_TRUE(on);
  EXPECT_THAT(limit, Optional(absl::ZeroDuration()));
}

TEST_F(FlagsTest, CollectionsReplaceTheDefaultAndThenGrow) {
  ASSERT_THAT(
      flags.Parse({R"(--list=a,"b,""c""",)", "--list=", "--list= d\n", "--array=a,b", "--array="}),
      IsOk());
  EXPECT_THAT(list, ElementsAre("a", "b,\"c\"", "", " d"));
  EXPECT_THAT(array, ElementsAre("a,b", ""));
}

TEST_F(FlagsTest, ErrorsAreOneLineAndNameTheFlag) {
  const struct {
    Words args;
    std::string want;
  } cases[] = {
      {{"--cuont=secret"}, "unknown flag: --cuont; did you mean --count?"},
      {{"--zebra"}, "unknown flag: --zebra"},
      {{"-list=a"}, "unknown flag: -list; did you mean --list?"},
      {{"--count 3"},
       "unknown flag: --count followed by a space, in one argument; did you mean --count=VALUE?"},
      {{"---count"}, R"(bad flag syntax: "---count")"},
      {{"--count"}, "--count needs a value"},
      {{"--count=a\nb"}, R"(invalid value "a\nb" for --count: must be a whole number)"},
      {{"--count=2147483648"}, R"(invalid value "2147483648" for --count: out of range)"},
      {{"--on=yes"}, R"(invalid value "yes" for --on: must be true or false)"},
      {{"--on", "false"}, R"(unexpected argument "false"; a boolean flag takes its value after =)"},
      {{"--list=\"a"}, R"(invalid value "\"a" for --list: a quote is not closed)"},
      {{"--list=a\nb"}, R"(invalid value "a\nb" for --list: must be one line)"},
      {{"--old=x"}, R"(invalid value "x" for --old: must be a whole number)"},
  };
  for (const auto& c : cases) EXPECT_EQ(flags.Parse(c.args).message(), c.want);
}

TEST_F(FlagsTest, WarnsOnceAndOnlyWhenSet) {
  EXPECT_THAT(flags.Warnings(), IsEmpty());
  ASSERT_THAT(flags.Parse({"--old=1", "--old=2"}), IsOk());
  EXPECT_THAT(flags.Warnings(), ElementsAre("--old has no effect: it is gone"));
}

TEST_F(FlagsTest, DescribesItself) {
  EXPECT_THAT(flags.Help(), HasSubstr("  -c, --count=N\n        How many. (default 7)\n"));
  EXPECT_THAT(flags.Markdown(), HasSubstr("## Main\n\n| Flag | Default | Meaning |\n"));
  EXPECT_THAT(flags.Markdown(), HasSubstr("| `--cloud-name=NAME` |  | Either a \\| b. |\n"));
}

template <typename T>
std::optional<T> FlagValue(absl::string_view text) {
  T value{};
  return ParseFlagValue(text, &value).ok() ? std::optional(value) : std::nullopt;
}

TEST(FlagValueTest, IntegersAreGos) {
  for (const auto& [text, want] : std::map<std::string, int64_t>{
           {"0", 0},
           {"+5", 5},
           {"-0x1F", -31},
           {"010", 8},
           {"0o17", 15},
           {"0B101", 5},
           {"1_000", 1000},
           {"0x_f", 15},
           {"-9223372036854775808", std::numeric_limits<int64_t>::min()}}) {
    EXPECT_THAT(FlagValue<int64_t>(text), Optional(want)) << text;
  }
  for (const char* text :
       {"", "-", " 1", "1 ", "08", "0x", "1__0", "_1", "1_", "1.0", "--1", "9223372036854775808"}) {
    EXPECT_EQ(FlagValue<int64_t>(text), std::nullopt) << text;
  }
}

TEST(FlagValueTest, FloatsAreGos) {
  for (const auto& [text, want] : std::map<std::string, double>{
           {"20", 20}, {"-.5", -0.5}, {"1e3", 1000}, {"0x1p4", 16}, {"1_0.5", 10.5}}) {
    EXPECT_THAT(FlagValue<double>(text), Optional(want)) << text;
  }
  for (const char* text : {"", " 1", "1,5", "0x10", "1e", "1_", "1e999", "nan(1)"}) {
    EXPECT_EQ(FlagValue<double>(text), std::nullopt) << text;
  }
}

TEST(LogFlagsTest, AChildGetsTheSameOptions) {
  EXPECT_THAT(LogArguments({}), IsEmpty());
  LogOptions child;
  FlagSet flags;
  AddLogFlags(flags, &child);
  ASSERT_THAT(flags.Parse(LogArguments({.verbosity = 4, .format = LogFormat::kJson})), IsOk());
  EXPECT_EQ(child.verbosity, 4);
  EXPECT_EQ(child.format, LogFormat::kJson);
}

TEST(SuggestTest, OffersOnlyWhatIsClose) {
  const Words names = {"service", "route", "routes", "v"};
  EXPECT_THAT(NearestName("sevrice", names), Optional(std::string("service")));
  EXPECT_THAT(NearestName("ROUTES", names), Optional(std::string("routes")));
  EXPECT_EQ(NearestName("x", names), std::nullopt);
  EXPECT_EQ(NearestName(std::string(1 << 20, 'r'), names), std::nullopt);
  EXPECT_EQ(DidYouMean("rout", names), "; did you mean route?");
  EXPECT_EQ(DidYouMean("volume", names), "");
}

}  // namespace
}  // namespace hawser
