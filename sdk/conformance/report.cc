#include "sdk/conformance/report.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"

#include "hawser/base/text.h"

namespace hawser::conformance {
namespace {

constexpr Verdict kVerdicts[] = {Verdict::kPassed, Verdict::kFailed, Verdict::kWarned,
                                 Verdict::kBlocked, Verdict::kSkipped};

// The text is the plugin's, so it may hold anything.
std::string PrintableLines(absl::string_view text, absl::string_view between) {
  return absl::StrJoin(
      absl::StrSplit(text, '\n'), between,
      [](std::string* out, absl::string_view line) { *out += EscapeControls(line); });
}

std::string XmlText(absl::string_view text) {
  // XML has no way to write the last two.
  return absl::StrReplaceAll(PrintableLines(text, "\n"), {{"&", "&amp;"},
                                                          {"<", "&lt;"},
                                                          {">", "&gt;"},
                                                          {"\"", "&quot;"},
                                                          {"\xef\xbf\xbe", "\\ufffe"},
                                                          {"\xef\xbf\xbf", "\\uffff"}});
}

std::string XmlElement(absl::string_view tag, absl::string_view message, absl::string_view body) {
  return absl::StrFormat(R"(<%s message="%s">%s</%s>)", tag, XmlText(message), XmlText(body), tag);
}

std::string JunitBody(const CaseReport& each) {
  switch (each.verdict) {
    case Verdict::kPassed:
      return "";
    case Verdict::kSkipped:
      return XmlElement("skipped", each.skip_reason, "");
    case Verdict::kWarned:
      return absl::StrCat("<system-out>", XmlText(Explanation(each)), "</system-out>");
    default:
      return XmlElement(each.verdict == Verdict::kFailed ? "failure" : "error",
                        absl::StrCat("wanted ", each.failure->wanted), Explanation(each));
  }
}

// What went wrong outside any case.
std::string RunTrouble(const Report& report) {
  std::vector<std::string> lines;
  if (!report.error.empty()) lines.push_back(report.error);
  if (report.interrupted) lines.emplace_back("The run was interrupted.");
  for (const std::string& each : report.left_behind) lines.push_back("May be left: " + each);
  if (!report.left_behind.empty()) {
    lines.push_back(absl::StrCat("To try again, add --clean-up=", report.run_id, "."));
  }
  return absl::StrJoin(lines, "\n");
}

}  // namespace

int Report::Count(Verdict verdict) const {
  return static_cast<int>(std::count_if(
      cases.begin(), cases.end(), [verdict](const auto& each) { return each.verdict == verdict; }));
}

bool Report::Passed() const {
  return Count(Verdict::kFailed) + Count(Verdict::kBlocked) == 0 && RunTrouble(*this).empty();
}

absl::string_view VerdictName(Verdict verdict) {
  constexpr absl::string_view kNames[] = {"passed", "failed", "warned", "blocked", "skipped"};
  return kNames[static_cast<int>(verdict)];
}

std::string Explanation(const CaseReport& report) {
  const auto row = [](absl::string_view label, absl::string_view text) {
    return absl::StrFormat("    %-8s%s\n", label, PrintableLines(text, "\n            "));
  };
  const Failure& failure = *report.failure;
  return absl::StrCat(
      row("rule", absl::StrCat(report.rule.number, " ", report.rule.title,
                               failure.blocked ? " (The case did not get that far.)" : "")),
      row("sent", failure.sent), row("got", failure.got), row("wanted", failure.wanted));
}

std::string Summary(const Report& report) {
  std::map<std::string, int> skips;
  std::map<Verdict, std::vector<std::string>> names;
  for (const CaseReport& each : report.cases) {
    if (each.verdict == Verdict::kSkipped) ++skips[each.skip_reason];
    if (each.failure.has_value()) names[each.verdict].push_back(each.name);
  }
  std::string text;
  for (const auto& [reason, count] : skips) {
    absl::StrAppend(&text, "Skipped ", count, ": ", reason, ".\n");
  }
  for (const auto& [verdict, list] : names) {
    absl::StrAppend(&text, "These ", verdict == Verdict::kBlocked ? "were " : "",
                    VerdictName(verdict), ": ", absl::StrJoin(list, ", "), "\n");
  }
  if (const std::string trouble = RunTrouble(report); !trouble.empty()) {
    absl::StrAppend(&text, PrintableLines(trouble, "\n"), "\n");
  }
  std::vector<std::string> counts;
  for (const Verdict verdict : kVerdicts) {
    counts.push_back(absl::StrCat(report.Count(verdict), " ", VerdictName(verdict)));
  }
  return absl::StrCat(text, report.Passed() ? "PASS: " : "FAIL: ", absl::StrJoin(counts, ", "),
                      "\n");
}

std::string ToJunit(const Report& report) {
  std::string cases;
  absl::Duration took;
  const auto add = [&cases](absl::string_view group, absl::string_view name, absl::Duration time,
                            absl::string_view body) {
    absl::StrAppendFormat(
        &cases, "    <testcase classname=\"%s\" name=\"%s\" time=\"%.3f\">%s</testcase>\n", group,
        name, absl::ToDoubleSeconds(time), body);
  };
  for (const CaseReport& each : report.cases) {
    add(absl::StrCat("rule ", each.rule.number), each.name, each.took, JunitBody(each));
    took += each.took;
  }
  // Otherwise a run that never began would look green.
  const std::string trouble = RunTrouble(report);
  const int troubles = trouble.empty() ? 0 : 1;
  if (troubles > 0) add("run", "run", absl::ZeroDuration(), XmlElement("error", trouble, ""));
  return absl::StrFormat(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"hawser-conformance %s\" tests=\"%d\" failures=\"%d\" errors=\"%d\" "
      "skipped=\"%d\" time=\"%.3f\">\n%s  </testsuite>\n</testsuites>\n",
      XmlText(report.plugin_name), report.cases.size() + troubles, report.Count(Verdict::kFailed),
      report.Count(Verdict::kBlocked) + troubles, report.Count(Verdict::kSkipped),
      absl::ToDoubleSeconds(took), cases);
}

std::string ToJson(const Report& report) {
  nlohmann::json cases = nlohmann::json::array();
  for (const CaseReport& each : report.cases) {
    nlohmann::json& entry = cases.emplace_back();
    entry["name"] = each.name;
    entry["rule"] = std::string(each.rule.number);
    entry["outcome"] = std::string(VerdictName(each.verdict));
    entry["seconds"] = static_cast<double>(absl::ToInt64Milliseconds(each.took)) / 1000;
    if (each.verdict == Verdict::kSkipped) entry["reason"] = each.skip_reason;
    if (each.failure.has_value()) {
      entry["sent"] = each.failure->sent;
      entry["got"] = each.failure->got;
      entry["wanted"] = each.failure->wanted;
    }
  }
  nlohmann::json all;
  all["run"] = report.run_id;
  all["plugin"]["name"] = report.plugin_name;
  all["plugin"]["version"] = report.plugin_version;
  all["passed"] = report.Passed();
  all["interrupted"] = report.interrupted;
  all["error"] = report.error;
  all["leftBehind"] = report.left_behind;
  all["cases"] = std::move(cases);
  return all.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace hawser::conformance
