// Says what a run will create, and asks, before it spends the user's money.
#pragma once

#include "absl/status/status.h"
#include "sdk/conformance/case.h"

namespace hawser::conformance {

// `cases` are those that will run. OK at once if none of them creates anything.
absl::Status AskConsent(const Lab& lab, const Cases& cases);

// For --clean-up. A route does not show which run made it, so all to the fixture's ranges go.
absl::Status AskToDeleteRoutes(const Lab& lab);

}  // namespace hawser::conformance
