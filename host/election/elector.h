#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "host/election/handover.h"
#include "host/election/settings.h"
#include "host/kube/config/config.h"

namespace hawser::election {

// Competes for a Lease, on a thread and connections of its own. It can share the Lease with
// replicas built on client-go. Thread-safe. Destroying it stops at once and releases nothing; no
// callback runs after that.
class Elector {
 public:
  // Nothing is sent until Start().
  static absl::StatusOr<std::unique_ptr<Elector>> Create(const kube::Config& config,
                                                         Settings settings, Callbacks callbacks);
  virtual ~Elector() = default;

  // Call it once.
  virtual void Start() = 0;
  // Decides whether it calls for a successor, or offers to be one.
  virtual void SetFitness(Fitness fitness) = 0;

  // Leaves the election and, if this replica holds the Lease, frees it for the next. Call it after
  // all work has stopped, and not from a callback. It waits for one request's time at most: half
  // the renew deadline, or a second if that is more. A failure is logged.
  virtual void Release() = 0;

  [[nodiscard]] virtual const std::string& identity() const = 0;
  // The holder last seen; empty if there is none.
  [[nodiscard]] virtual std::string holder() const = 0;
  // Until when, on MonotonicNow(), this replica may act. The infinite past unless it leads.
  [[nodiscard]] virtual absl::Time valid_until() const = 0;
  // For liveness: fails only on a leader whose last renewal is 20 s older than the lease duration.
  [[nodiscard]] virtual absl::Status Check() const = 0;
};

}  // namespace hawser::election
