// One run, from the first Describe to the clean-up.
#pragma once

#include "absl/status/statusor.h"
#include "sdk/conformance/case.h"
#include "sdk/conformance/report.h"

namespace hawser::conformance {

// Those that --run and --skip leave. A pattern that matches no case is an error.
absl::StatusOr<Cases> ChooseCases(const Options& options);

// Prints its progress. An error means that no case ran, and nothing was created.
absl::Status RunCases(Lab& lab, const Cases& cases, Report& report);

// Deletes all that any case could have made in the run that --clean-up names.
absl::Status CleanUpEarlierRun(Lab& lab, Report& report);

}  // namespace hawser::conformance
