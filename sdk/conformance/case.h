// A case checks one rule, and runs if the plugin and the fixture have what it needs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "sdk/conformance/trial.h"

namespace hawser::conformance {

enum Need : uint32_t {
  kNothing = 0,
  // Of the plugin.
  kInstances = 1U << 0U,
  kBalancers = 1U << 1U,  // The case may create the shared load balancer.
  kRoutes = 1U << 2U,     // The case may create routes. The fixture must have ranges for them.
  kVolumes = 1U << 3U,
  kMetrics = 1U << 4U,
  kFencing = 1U << 5U,
  kDryRun = 1U << 6U,
  kPodCidrs = 1U << 7U,
  kOwnFinalizer = 1U << 8U,
  kWritingCall = 1U << 9U,  // Load balancers or routes, though the case creates neither.
  // Of the user.
  kCommand = 1U << 10U,
  kOutage = 1U << 11U,
  kResources = 1U << 12U,
  kTwoRunning = 1U << 13U,
  kStopped = 1U << 14U,
  kTerminated = 1U << 15U,
  kMalformedId = 1U << 16U,
  kInvalidAnnotations = 1U << 17U,
  kIpv6Route = 1U << 18U,
  kKnownVolume = 1U << 19U,
  kAbsentVolume = 1U << 20U,
};

struct Case {
  std::string name;
  absl::string_view rule;
  void (*run)(Trial&);
  uint32_t needs = kNothing;
  // It uses OwnService() with the indexes below this.
  int own_services = 0;
};

using Cases = std::vector<Case>;

// In the order in which they run.
Cases AllCases();

// The first thing that is lacking, in words. Empty if the case can run.
std::string Lacks(const Lab& lab, uint32_t needs);

}  // namespace hawser::conformance
