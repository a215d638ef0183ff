#include "sdk/conformance/runner.h"

#include <fnmatch.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "sdk/conformance/consent.h"
#include "sdk/conformance/interrupt.h"
#include "sdk/conformance/steps/balancers.h"
#include "sdk/conformance/steps/clean_up.h"
#include "sdk/conformance/steps/cloud.h"
#include "sdk/conformance/steps/routes.h"

#include "hawser/base/status.h"
#include "hawser/base/suggest.h"
#include "hawser/base/text.h"

namespace hawser::conformance {
namespace {

bool MatchesAny(const Case& each, const std::vector<std::string>& patterns) {
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), each.name.c_str(), 0) == 0 ||
           fnmatch(pattern.c_str(), std::string(each.rule).c_str(), 0) == 0;
  });
}

absl::Status Greet(Lab& lab, Report& report) {
  HAWSER_RETURN_IF_ERROR(lab.Reach());
  report.run_id = lab.run_id();
  report.plugin_name = lab.description().name();
  report.plugin_version = lab.description().version();
  std::cout << "Plugin " << Quoted(report.plugin_name) << ", version "
            << Quoted(report.plugin_version) << ", on " << lab.options().socket << "\n";
  return absl::OkStatus();
}

// The cases delete whatever goes to the fixture's ranges, so nothing there may be another's.
void ExpectRangesUnused(Trial& t) {
  const Routes ours = ListOurs(t, ListRequest(t));
  t.Expect(ours.empty(), "no route to the fixture's ranges, which must be unused",
           ours.empty() ? "" : Brief(ours.front()));
}

class Runner {
 public:
  Runner(Lab& lab, Report& report) : lab_(lab), report_(report) {}

  void Run(const Cases& cases, size_t runnable) {
    size_t number = 0;
    for (const Case& each : cases) {
      CaseReport& result =
          report_.cases.emplace_back(CaseReport{each.name, RuleNumbered(each.rule)});
      result.skip_reason = Lacks(lab_, each.needs);
      if (!result.skip_reason.empty()) continue;
      result.skip_reason = "the run ended early";
      if (!CanGoOn()) continue;
      std::cout << absl::StrFormat("[%3d/%d] %-5s %-32s ", ++number, runnable, each.rule, each.name)
                << std::flush;
      RunOne(each, result);
      std::cout << absl::StrFormat("%-8s %.2fs\n", VerdictName(result.verdict),
                                   absl::ToDoubleSeconds(result.took))
                << (result.failure.has_value() ? Explanation(result) : "") << std::flush;
      if (!Interrupted()) CleanUp(lab_, Scope::kOneCase);
    }
  }

 private:
  bool CanGoOn() {
    if (Interrupted() || !report_.error.empty()) return false;
    const absl::Status reached = lab_.Reach();
    if (!reached.ok()) report_.error = absl::StrCat("The plugin was lost: ", reached.message());
    return reached.ok();
  }

  void Prepare(Trial& t, uint32_t needs) {
    const absl::Status led = lab_.Lead();
    const bool creates = (needs & (kBalancers | kRoutes)) != 0;
    if (creates) t.Require(led, "the plugin to accept the leadership");
    const bool deletes_routes =
        (needs & kRoutes) != 0 ||
        ((needs & kWritingCall) != 0 && !lab_.description().capabilities().load_balancers());
    if (deletes_routes && !ranges_unused_) {
      t.Prepare([&] { ExpectRangesUnused(t); });
      ranges_unused_ = t.ok();
    }
    if (creates && !lab_.findings().first_resources.has_value()) {
      const Resources resources = ListResources(t);
      if (t.ok()) lab_.findings().first_resources = resources;
    }
    t.Show(nullptr);
  }

  void RunOne(const Case& each, CaseReport& result) {
    const absl::Time started = absl::Now();
    Trial t(lab_, each.name);
    Prepare(t, each.needs);
    if (t.ok()) each.run(t);
    result.took = absl::Now() - started;
    result.failure = t.failure();
    if (!result.failure.has_value()) {
      result.verdict = t.ok() ? Verdict::kPassed : Verdict::kSkipped;
    } else if (result.failure->blocked) {
      result.verdict = Verdict::kBlocked;
    } else {
      const bool binds = !result.rule.advice || lab_.options().strict;
      result.verdict = binds ? Verdict::kFailed : Verdict::kWarned;
    }
  }

  Lab& lab_;
  Report& report_;
  bool ranges_unused_ = false;
};

}  // namespace

absl::StatusOr<Cases> ChooseCases(const Options& options) {
  Cases cases = AllCases();
  std::vector<std::string> names;
  for (const Case& each : cases) names.push_back(each.name);
  for (const auto* patterns : {&options.run, &options.skip}) {
    for (const std::string& pattern : *patterns) {
      const auto matches = [&](const Case& each) { return MatchesAny(each, {pattern}); };
      if (std::any_of(cases.begin(), cases.end(), matches)) continue;
      return absl::InvalidArgumentError(absl::StrCat(patterns == &options.run ? "--run" : "--skip",
                                                     ": no case matches ", QuotedExcerpt(pattern),
                                                     DidYouMean(pattern, names)));
    }
  }
  std::erase_if(cases, [&](const Case& each) {
    return (!options.run.empty() && !MatchesAny(each, options.run)) ||
           MatchesAny(each, options.skip);
  });
  if (cases.empty()) return absl::InvalidArgumentError("--run and --skip leave no case");
  return cases;
}

absl::Status RunCases(Lab& lab, const Cases& cases, Report& report) {
  HAWSER_RETURN_IF_ERROR(Greet(lab, report));
  Cases runnable = cases;
  std::erase_if(runnable, [&](const Case& each) { return !Lacks(lab, each.needs).empty(); });
  if (runnable.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("none of the chosen cases can run: ", Lacks(lab, cases.front().needs)));
  }
  HAWSER_RETURN_IF_ERROR(AskConsent(lab, runnable));
  Runner(lab, report).Run(cases, runnable.size());
  report.interrupted = Interrupted();
  if (report.interrupted) {
    std::cout << "Interrupted. Cleaning up; another Ctrl-C leaves things behind.\n" << std::flush;
  }
  report.left_behind = CleanUp(lab, Scope::kWholeRun);
  return absl::OkStatus();
}

absl::Status CleanUpEarlierRun(Lab& lab, Report& report) {
  HAWSER_RETURN_IF_ERROR(Greet(lab, report));
  if (lab.description().capabilities().load_balancers()) {
    std::vector<pb::Service> services = {SharedService(lab)};
    for (const Case& each : AllCases()) {
      for (int i = 0; i < each.own_services; ++i) services.push_back(ServiceOf(lab, each.name, i));
    }
    for (const pb::Service& service : services) lab.findings().services[service.uid()] = service;
  }
  lab.findings().routes_made = Lacks(lab, kRoutes).empty();
  if (lab.findings().routes_made) HAWSER_RETURN_IF_ERROR(AskToDeleteRoutes(lab));
  report.left_behind = CleanUp(lab, Scope::kWholeRun);
  return absl::OkStatus();
}

}  // namespace hawser::conformance
