// How a run went: for people, as JUnit XML and as JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "sdk/conformance/rules.h"
#include "sdk/conformance/trial.h"

namespace hawser::conformance {

enum class Verdict {
  kPassed,
  kFailed,
  kWarned,   // It failed a rule that is only advice.
  kBlocked,  // Something else failed before it got to its rule.
  kSkipped,
};

struct CaseReport {
  std::string name;
  Rule rule;
  Verdict verdict = Verdict::kSkipped;
  absl::Duration took;
  std::optional<Failure> failure;
  std::string skip_reason;
};

struct Report {
  std::string run_id;
  std::string plugin_name;
  std::string plugin_version;
  std::vector<CaseReport> cases;
  // Why the run did not begin, or ended early.
  std::string error;
  bool interrupted = false;
  // What the clean-up could not delete.
  std::vector<std::string> left_behind;

  [[nodiscard]] int Count(Verdict verdict) const;
  [[nodiscard]] bool Passed() const;
};

absl::string_view VerdictName(Verdict verdict);
// Indented lines: the rule, and what was sent, got and wanted. REQUIRES: it has a failure.
std::string Explanation(const CaseReport& report);
std::string Summary(const Report& report);
std::string ToJunit(const Report& report);
std::string ToJson(const Report& report);

}  // namespace hawser::conformance
