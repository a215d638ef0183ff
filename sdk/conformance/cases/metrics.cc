// GetMetrics. It runs late, when the plugin has counted something.

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/syntax.h"

#include "hawser/base/text.h"

namespace hawser::conformance {
namespace {

void MetricsFormat(Trial& t) {
  const std::string name = "[a-zA-Z_:][a-zA-Z0-9_:]*";
  const std::string label = R"(\s*[a-zA-Z_][a-zA-Z0-9_]*\s*=\s*"([^"\\]|\\[\\"n])*"\s*)";
  const std::string number =
      R"([-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[Ii]nf(inity)?|[Nn]a[Nn]))";
  const Pattern sample(absl::StrCat(name, R"((\s*\{()", label, "(,", label,
                                    R"()*,?)?\s*\}\s*|\s+))", number, R"((\s+-?[0-9]+)?)"));
  const Pattern any_type(R"(#\s*TYPE\s.*)");
  const Pattern valid_type(
      absl::StrCat(R"(#\s*TYPE\s+)", name, R"(\s+(counter|gauge|histogram|summary|untyped))"));

  const ExchangePtr exchange = t.Send("GetMetrics", "");
  t.Expect(exchange->status.ok(), "metrics within 2s");
  const std::string text =
      t.Parse<pb::GetMetricsResponse>(*exchange).value_or(pb::GetMetricsResponse()).text();
  t.Expect(text.size() <= size_t{2} << 20U, "at most 2 MiB", absl::StrCat(text.size(), " bytes"));
  std::set<std::string> series;
  std::set<std::string> typed;
  for (const absl::string_view raw : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
    if (!t.ok()) return;
    const std::string line(absl::StripAsciiWhitespace(raw));
    const std::string got = absl::StrCat("the line ", QuotedExcerpt(line));
    if (line.front() != '#') {
      t.Expect(sample.Matches(line), "a sample in Prometheus's text format", got);
      const size_t brace = line.rfind('}');
      const size_t end = brace == std::string::npos ? line.find_first_of(" \t") : brace;
      t.Expect(series.insert(line.substr(0, end)).second, "each series once", got);
    } else if (any_type.Matches(line)) {
      t.Expect(valid_type.Matches(line), "a valid name and type", got);
      t.Expect(typed.insert(line.substr(0, line.find_last_of(" \t"))).second,
               "one TYPE line for each name", got);
    }
  }
  t.Expect(series.size() <= 20'000, "at most 20,000 series", absl::StrCat(series.size()));
}

}  // namespace

Cases MetricsCases() { return {{"metrics.format", "11.1", MetricsFormat, kMetrics}}; }

}  // namespace hawser::conformance
