// The commands. Each prints its result and returns the exit code.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "host/ctl/json.h"
#include "host/ctl/workbench.h"

namespace hawser::host::ctl {

absl::StatusOr<int> RunPlan(Workbench& bench);
absl::StatusOr<int> RunStatus(Workbench& bench);
absl::StatusOr<int> RunDoctor(Workbench& bench);
absl::StatusOr<int> RunExplain(Workbench& bench);
absl::StatusOr<int> RunBundle(Workbench& bench);

// The documents that a bundle holds too.
absl::StatusOr<Json> StatusDocument(Workbench& bench);
absl::StatusOr<Json> DoctorDocument(Workbench& bench);

// Prints a document as -o asks.
absl::Status Show(Workbench& bench, const Json& document, void (*render)(const Json&, Page&));

// The whole program. `args` leaves out its name.
int RunCommandLine(const std::vector<std::string>& args);

}  // namespace hawser::host::ctl
