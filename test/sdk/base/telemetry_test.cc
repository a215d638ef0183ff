// Logs, secrets, metrics and spans.
#include <string>
#include <thread>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "gmock/gmock.h"
#include "google/protobuf/stubs/logging.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"

#include "hawser/base/log.h"
#include "hawser/base/log_flags.h"
#include "hawser/base/metrics.h"
#include "hawser/base/secrets.h"
#include "hawser/base/text.h"
#include "hawser/base/trace.h"

namespace hawser {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;
using testing::Pair;

class LogTest : public testing::Test {
 protected:
  LogTest() {
    SetLogSinkForTest([this](absl::string_view line) { lines.emplace_back(line); });
  }
  ~LogTest() override {
    SetLogSinkForTest(nullptr);
    ApplyLogOptions({});
  }
  std::vector<std::string> lines;
};

TEST_F(LogTest, TextIsKlogs) {
  LogWarning("Lease \"a/b\" lost", {{"node", "n\"1"}, {"count", 2}});
  EXPECT_THAT(lines, ElementsAre(MatchesRegex(
                         R"(W[0-9]{4} [0-9:]{8}\.[0-9]{6} +[0-9]+ telemetry_test\.cc:[0-9]+\] )"
                         R"(Lease "a/b" lost node="n\\"1" count="2")")));
}

TEST_F(LogTest, UsersTextCannotForgeALine) {
  LogInfo("a\nE0101 b\x1b", {{"k y\n", "\r\xff\u2028\u0085é"}});
  EXPECT_THAT(lines, ElementsAre(EndsWith(R"(] a\nE0101 b\x1b k_y_="\r\xff\u2028\u0085é")")));
}

TEST_F(LogTest, JsonIsKubernetes) {
  ApplyLogOptions({.verbosity = 2, .format = LogFormat::kJson});
  LogVerbose(2, "a\n\"\xff", {{"msg", "mine"}, {"k", std::string(1, '\0')}});
  LogVerbose(3, "hidden");
  LogError("failed");
  ASSERT_EQ(lines.size(), 2U);
  const auto info = nlohmann::json::parse(lines[0]);
  EXPECT_EQ(info["msg"], "a\n\"\uFFFD");
  EXPECT_EQ(info["msg_"], "mine");
  EXPECT_EQ(info["k"], std::string(1, '\0'));
  EXPECT_EQ(info["v"], 2);
  EXPECT_GT(info["ts"].get<double>(), 1e12);
  EXPECT_FALSE(nlohmann::json::parse(lines[1]).contains("v"));
}

TEST_F(LogTest, ProtobufKeepsToTheFormat) {
  ApplyLogOptions({.format = LogFormat::kJson});
  GOOGLE_LOG(ERROR) << "bad\nfield";
  ASSERT_EQ(lines.size(), 1U);
  EXPECT_EQ(nlohmann::json::parse(lines[0])["msg"], "bad\nfield");
}

TEST_F(LogTest, ScopesNestWithinOneThread) {
  {
    const ScopedLogFields outer({{"a", 1}, {"b", 1}});
    {
      const ScopedLogFields inner({{"b", 2}, {"c", 2}});
      LogInfo("m", {{"c", 3}});
      std::thread([] { LogInfo("m"); }).join();
    }
    LogInfo("m");
  }
  LogInfo("m");
  EXPECT_THAT(lines, ElementsAre(EndsWith(R"(m c="3" a="1" b="2")"), EndsWith("] m"),
                                 EndsWith(R"(m a="1" b="1")"), EndsWith("] m")));
}

TEST_F(LogTest, SecretsAreRedactedBeforeTheyAreEscaped) {
  RegisterSecret("pass\"word\n");
  LogInfo("is pass\"word\n", {{"k", "pass\"word\n!"}});
  EXPECT_THAT(lines, ElementsAre(EndsWith(R"(is [redacted] k="[redacted]!")")));
}

TEST(SecretsTest, OverlappingSecretsLeaveNoRemnant) {
  RegisterSecret("abcdef");
  RegisterSecret("cdefgh12");
  RegisterSecret("short");
  EXPECT_EQ(Redact("<abcdefgh12> abcdef short"), "<[redacted]> [redacted] short");
}

TEST(SecretsTest, AreFoundWhenEncodedOrCutShort) {
  RegisterSecret(R"(a+b/"c\ 0123456789abcdef)");
  for (const char* text : {"a%2Bb%2F%22c%5C+0123456789abcdef", "a%2Bb%2F%22c%5C%200123456789abcdef",
                           "a%252Bb%252F%2522c%255C%25200123456789abcdef",
                           R"(a+b/\"c\\ 0123456789abcdef)", R"(a+b/"c\ 012345678)"}) {
    EXPECT_EQ(Redact(absl::StrCat("<", text, ">")), "<[redacted]>") << text;
  }
  EXPECT_THAT(QuotedExcerpt(std::string(195, '.') + R"(a+b/"c\ 0123456789abcdef)"),
              Not(HasSubstr("a+b")));
}

TEST(SecretsTest, KeepsTheFirstAndTheMostRecent) {
  RegisterSecret("from-the-config");
  for (int i = 0; i < 64; ++i) RegisterSecret(absl::StrCat("early-", i, "."));
  RegisterSecret("forgotten");
  for (int i = 0; i < 300; ++i) {
    RegisterSecret(absl::StrCat("token-", i, "."));
    if (i % 100 == 0) RegisterSecret("refreshed");
  }
  EXPECT_EQ(Redact("from-the-config"), "[redacted]");
  EXPECT_EQ(Redact("forgotten refreshed token-299."), "forgotten [redacted] [redacted]");
}

TEST(TextTest, RefusesWhatIsNotUtf8) {
  EXPECT_EQ(ToValidUtf8("aé€\U0001F600"), "aé€\U0001F600");
  // Overlong, a surrogate, past the last code point, cut short.
  EXPECT_EQ(EscapeControls("\xC0\x80 \xED\xA0\x80 \xF4\x90\x80\x80 \xE2\x82"),
            R"(\xc0\x80 \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82)");
  EXPECT_EQ(QuotedExcerpt(std::string(1000, 'a')).size(), 205U);
}

TEST(MetricsTest, ServesEachKind) {
  const Counter plain("test_plain_total", "Two\nlines.");
  const Counter unused("test_unused_total", "Never used.", {"a"});
  const Counter calls("test_calls_total", "Calls.", {"plugin", "code"});
  const Histogram wait("test_wait_seconds", "Waits.", ExponentialBuckets(1, 4, 2));
  calls.Add({"a\"\xff", "OK"}, 2);
  wait.Observe({}, 4);
  EXPECT_THAT(MetricsText(),
              AllOf(HasSubstr("# HELP test_plain_total Two lines.\n"),
                    HasSubstr("\ntest_plain_total 0\n"), Not(HasSubstr("unused")),
                    HasSubstr("test_calls_total{code=\"OK\",plugin=\"a\\\"\uFFFD\"} 2"),
                    HasSubstr("test_wait_seconds_bucket{le=\"1\"} 0\n"),
                    HasSubstr("test_wait_seconds_bucket{le=\"4\"} 1\n")));
}

TEST(MetricsTest, AGaugeGoesDownAndAway) {
  const Gauge depth("test_depth", "Depth.", {"name"});
  const Gauge again("test_depth", "Depth.", {"name"});
  depth.Set({"q"}, 5);
  again.Add({"q"}, -7);
  EXPECT_THAT(MetricsText(), HasSubstr("test_depth{name=\"q\"} -2\n"));
  depth.Remove({"q"});
  EXPECT_THAT(MetricsText(), Not(HasSubstr("test_depth")));
  again.Add({"q"}, 3);
  EXPECT_THAT(MetricsText(), HasSubstr("test_depth{name=\"q\"} 3\n"));
}

TEST(MetricsTest, LabelsThatJoinToOneTextAreStillTwoSeries) {
  const Counter pairs("test_pairs_total", "Pairs.", {"a", "b"});
  pairs.Add({"x", "yz"});
  pairs.Add({"xy", "z"}, 2);
  pairs.Add({"x", "yz"}, 4);
  EXPECT_THAT(MetricsText(), HasSubstr("test_pairs_total{a=\"x\",b=\"yz\"} 5\n"));
  EXPECT_THAT(MetricsText(), HasSubstr("test_pairs_total{a=\"xy\",b=\"z\"} 2\n"));
}

TEST(TraceTest, ReadsOnlyWellFormedTraceparents) {
  const std::string ids = "-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-";
  EXPECT_EQ(TraceContext::FromTraceparent("00" + ids + "01").ToTraceparent(), "00" + ids + "01");
  EXPECT_EQ(TraceContext::FromTraceparent("01" + ids + "02-x").ToTraceparent(), "00" + ids + "00");
  for (const std::string& bad :
       std::vector<std::string>{"", "ff" + ids + "01", "00" + ids + "01-x", "00" + ids + "0G",
                                "00-00000000000000000000000000000000-b7ad6b7169203331-01"}) {
    EXPECT_FALSE(TraceContext::FromTraceparent(bad).valid()) << bad;
  }
}

TEST(TraceTest, MakesIdsWithoutAnExporter) {
  const Span root("root");
  const Span child("child", root.context());
  EXPECT_TRUE(root.context().valid());
  EXPECT_EQ(child.context().trace_id, root.context().trace_id);
  EXPECT_NE(child.context().span_id, root.context().span_id);
}

TEST(TraceTest, ExportsEachSampledSpanOnce) {
  std::vector<SpanData> spans;
  bool sample = true;
  SetSpanExporter([&](SpanData span) { spans.push_back(std::move(span)); },
                  [&](const TraceContext&, const TraceContext&) { return sample; });
  const absl::Cleanup off = [] { SetSpanExporter(nullptr, nullptr); };
  {
    Span root("root");
    const Span moved(std::move(root));
    Span child("child", moved.context(), SpanKind::kClient);
    child.SetAttribute("k", "old");
    child.SetAttribute("k", "new");
    sample = false;
    const Span dropped("dropped");
  }
  ASSERT_EQ(spans.size(), 2U);
  EXPECT_THAT(spans[0].attributes, ElementsAre(Pair("k", "new")));
  EXPECT_EQ(spans[0].parent.span_id, spans[1].context.span_id);
  EXPECT_FALSE(spans[1].parent.valid());
}

}  // namespace
}  // namespace hawser
