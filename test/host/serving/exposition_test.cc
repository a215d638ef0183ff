#include "host/serving/exposition.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "test/support/status_matchers.h"

namespace hawser::serving {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Exposition OfPlugin(absl::string_view plugin, absl::string_view text) {
  return Exposition::ParsePlugin(plugin, text).value();
}

TEST(ExpositionTest, LabelsEverySeriesAndWritesNumbersAsGoDoes) {
  EXPECT_EQ(OfPlugin("a", R"(# A comment
# HELP size Bytes\ in\nall.
# TYPE size histogram
size_bucket{le="0.00001"} 0
size_bucket { le = "1048576.0" , } 1 1700000000000
size_bucket{le="+Inf"} 1
loose{plugin="b",z="\"},\\"} -inf
size_sum 0.25
size_count 1
# TYPE unused gauge)")
                .ToText(),
            R"(# TYPE loose untyped
loose{plugin="a",z="\"},\\"} -Inf
# HELP size Bytes\\ in\nall.
# TYPE size histogram
size_bucket{le="1e-05",plugin="a"} 0
size_bucket{le="1.048576e+06",plugin="a"} 1
size_bucket{le="+Inf",plugin="a"} 1
size_sum{plugin="a"} 0.25
size_count{plugin="a"} 1
)");
}

TEST(ExpositionTest, RefusesWhatWouldSpoilAScrape) {
  std::string many;
  for (size_t i = 0; i <= kMaxPluginSeries; ++i) absl::StrAppend(&many, "m{i=\"", i, "\"} 1\n");
  const struct {
    std::string text, want;
  } cases[] = {
      {"ok 1\n<html>", "line 2: a malformed sample"},
      {"m", "malformed sample"},
      {"m 1 2 3", "malformed sample"},
      {"a-1", "malformed sample"},
      {"m{a=\"1} 1", "malformed label"},
      {R"(m{a="\t"} 1)", "malformed label"},
      {R"(m{a="1" b="2"} 1)", "malformed label"},
      {R"(m{__name__="up"} 1)", "malformed label"},
      {R"(m{a="1",a="2"} 1)", "repeated label"},
      {"m{a=\"\xff\"} 1", "UTF-8"},
      {"m 1\nm{a=\"\"} 2", "line 2: a repeated series"},
      {"m{plugin=\"x\"} 1\nm{plugin=\"y\"} 2", "repeated series"},
      {"m 1\n# TYPE m gauge", "late or twice"},
      {"m_sum 1\n# TYPE m summary", "late or twice"},
      {"# TYPE m info", "unknown type"},
      {"# TYPE m histogram\nm_bucket 1", "le is not a number"},
      {"# TYPE m histogram\nm 1", "needs a suffix"},
      {many, "more than 20000 series"},
      {std::string(kMaxPluginMetricsBytes + 1, '\n'), "bytes"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(Exposition::ParsePlugin("a", c.text), FailsWith(c.want)) << c.text.substr(0, 50);
  }
}

TEST(ExpositionTest, MergesFamiliesOfOneKind) {
  Exposition all = Exposition::Parse("# TYPE m counter\nm 1\n").value();
  EXPECT_THAT(all.Merge(OfPlugin("a", "# TYPE m counter\nm 2\n")), IsEmpty());
  EXPECT_THAT(all.Merge(OfPlugin("b", "# TYPE m counter\nm 3\nn 4\n")), IsEmpty());
  EXPECT_EQ(all.ToText({"m"}), "# TYPE m counter\nm 1\nm{plugin=\"a\"} 2\nm{plugin=\"b\"} 3\n");
}

TEST(ExpositionTest, APluginCannotSpeakForTheHost) {
  const std::string host =
      "# TYPE m counter\nm 1\n# TYPE s summary\ns_sum 1\n# TYPE up gauge\nup{plugin=\"a\"} 0\n";
  Exposition all = Exposition::Parse(host).value();
  EXPECT_THAT(all.Merge(OfPlugin("a", "# TYPE up gauge\nup 1\nm 1\ns_sum 2\nz 1\n")),
              ElementsAre("m", "s_sum", "up"));
  EXPECT_EQ(all.ToText(), host + "# TYPE z untyped\nz{plugin=\"a\"} 1\n");
}

}  // namespace
}  // namespace hawser::serving
