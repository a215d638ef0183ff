#include "host/election/settings.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace hawser::election {

absl::Duration Settings::request_timeout() const {
  return std::max(absl::Seconds(1), renew_deadline / 2);
}

absl::Status Settings::Validate() const {
  if (ns.empty() || name.empty()) {
    return absl::InvalidArgumentError(
        "--leader-elect-resource-namespace and --leader-elect-resource-name must not be empty");
  }
  if (retry_period <= absl::ZeroDuration()) {
    return absl::InvalidArgumentError("--leader-elect-retry-period must be positive");
  }
  if (renew_deadline <= retry_period * 1.2) {
    return absl::InvalidArgumentError(
        absl::StrCat("--leader-elect-renew-deadline (", absl::FormatDuration(renew_deadline),
                     ") must be more than 1.2 times --leader-elect-retry-period (",
                     absl::FormatDuration(retry_period), ")"));
  }
  if (lease_duration <= renew_deadline) {
    return absl::InvalidArgumentError(
        absl::StrCat("--leader-elect-lease-duration (", absl::FormatDuration(lease_duration),
                     ") must be more than --leader-elect-renew-deadline (",
                     absl::FormatDuration(renew_deadline), ")"));
  }
  return absl::OkStatus();
}

}  // namespace hawser::election
