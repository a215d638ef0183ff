#pragma once

#include <functional>
#include <string>

#include "absl/time/time.h"

namespace hawser::election {

// REQUIRES: a namespace and a name, and times that host/options accepts for their flags.
struct Settings {
  std::string ns = "kube-system";
  std::string name = "cloud-controller-manager";
  std::string identity;  // Empty means the host's name and a random UUID.
  absl::Duration lease_duration = absl::Seconds(15);
  absl::Duration renew_deadline = absl::Seconds(10);
  absl::Duration retry_period = absl::Seconds(2);

  // The limit for one request.
  [[nodiscard]] absl::Duration request_timeout() const;
};

// Each is optional. They run on the election's thread and must not block.
struct Callbacks {
  // After each successful write of the Lease, the first included: until when, on MonotonicNow(),
  // this replica may act.
  std::function<void(absl::Time valid_until)> renewed;
  // Once, after the first `renewed`.
  std::function<void()> started_leading;
  // Once, when another holder is seen or the time runs out. The election is then over for good:
  // stop all work and exit. A release does not call it.
  std::function<void()> lost;
  // With each renewal that finds a better replica's offer to lead. Stop all work, then release.
  std::function<void(const std::string& successor)> outdone;
};

}  // namespace hawser::election
