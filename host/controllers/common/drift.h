#pragma once

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/base/backoff.h"

namespace hawser::host {

struct DriftSettings {
  absl::Duration period = absl::Minutes(10);  // Between checks. Zero is never.
  bool report_only = false;                   // A check changes nothing.
};

// The wait before the next check for drift: within the period, and spread so that objects that
// began together do not stay together. A period of zero is never.
inline absl::Duration NextDriftCheck(absl::Duration period, Jitter& jitter) {
  return period > absl::ZeroDuration() ? jitter.Between(period * 0.75, period)
                                       : absl::InfiniteDuration();
}

// Adds to hawser_drift_repairs_total. `kind` is "load_balancer" or "route".
void CountDriftRepairs(absl::string_view plugin, absl::string_view kind, int count);
// Likewise to hawser_drift_reports_total, for what was found and left as it is.
void CountDriftReports(absl::string_view plugin, absl::string_view kind, int count);

}  // namespace hawser::host
