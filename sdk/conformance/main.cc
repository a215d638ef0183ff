#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "google/protobuf/stubs/logging.h"
#include "sdk/conformance/interrupt.h"
#include "sdk/conformance/runner.h"

#include "hawser/base/status.h"

namespace hawser::conformance {
namespace {

constexpr int kExitFailed = 1;
constexpr int kExitNotTested = 2;

int Complain(const absl::Status& status) {
  std::cerr << "hawser-conformance: " << status.message() << "\n";
  return Interrupted() ? kExitInterrupted : kExitNotTested;
}

// In place, so that the path may be /dev/stdout or a pipe.
absl::Status WriteReport(absl::string_view flag, const std::string& path, const std::string& text) {
  if (path.empty()) return absl::OkStatus();
  std::ofstream file(path);
  if (file << text << std::flush) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, absl::StrCat(flag, ": cannot write ", path));
}

absl::Status Test(const Options& options, const Cases& cases, Report& report) {
  HAWSER_ASSIGN_OR_RETURN(Fixture fixture, LoadFixture(options.fixture));
  // A bad path is better found before an hour's run, and an old report must not outlive this one.
  HAWSER_RETURN_IF_ERROR(WriteReport("--junit", options.junit, ""));
  HAWSER_RETURN_IF_ERROR(WriteReport("--json", options.json, ""));
  CatchInterrupts();
  Lab lab(options, std::move(fixture));
  return options.clean_up.empty() ? RunCases(lab, cases, report) : CleanUpEarlierRun(lab, report);
}

int Main(const std::vector<std::string>& args) {
  const absl::StatusOr<Options> options = ParseOptions(args);
  if (!options.ok()) return Complain(options.status());
  if (!options->message.empty()) {
    std::cout << options->message;
    return 0;
  }
  const absl::StatusOr<Cases> cases = ChooseCases(*options);
  if (!cases.ok()) return Complain(cases.status());
  if (options->list) {
    for (const Case& each : *cases) {
      const Rule& rule = RuleNumbered(each.rule);
      std::cout << absl::StrFormat("%-32s %-5s %s%s\n", each.name, rule.number, rule.title,
                                   rule.advice ? " Advice." : "");
    }
    return 0;
  }

  const google::protobuf::LogSilencer silence;  // A message that cannot be parsed is reported.
  Report report;
  absl::Status status = Test(*options, *cases, report);
  if (!status.ok()) {
    report.error = std::string(status.message());
  } else if (options->clean_up.empty() || !report.Passed()) {
    std::cout << "\n" << Summary(report) << std::flush;
  } else {
    std::cout << "Nothing is left of the run " << report.run_id << ".\n";
  }
  status.Update(WriteReport("--junit", options->junit, ToJunit(report)));
  status.Update(WriteReport("--json", options->json, ToJson(report)));
  if (!status.ok()) return Complain(status);
  if (report.interrupted) return kExitInterrupted;
  return report.Passed() ? 0 : kExitFailed;
}

}  // namespace
}  // namespace hawser::conformance

int main(int argc, char** argv) {
  return hawser::conformance::Main({argv + std::min(argc, 1), argv + argc});
}
