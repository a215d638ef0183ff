// What the controller remembers of one Service, and what follows from it. None of it is needed
// after a restart: with nothing remembered, a Service is simply ensured. Pure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"

#include "host/controllers/service/assignment.h"
#include "host/kube/model/objects.h"
#include "host/providers/plugin.h"

namespace hawser::host {

using ServicePtr = std::shared_ptr<const kube::Service>;

// All that an ensure depends on, beside the Service.
struct Surroundings {
  PluginId plugin = 0;
  uint64_t epoch = 0;  // Moves on when a plugin becomes usable again.
  size_t backends = 0;
  size_t endpoints = 0;
};

struct Progress {
  enum class Phase : uint8_t { kNew, kReady, kPending, kFailing, kReleased };

  History history;
  Phase phase = Phase::kNew;
  int failures = 0;
  bool throttled = false;

  // The last attempt.
  ServicePtr tried;
  Surroundings tried_in;
  absl::Time tried_at = absl::InfinitePast();
  absl::Time due = absl::InfinitePast();  // Of the retry, or of the check for drift.

  // What the last attempt left on the Service.
  std::vector<kube::Ingress> ingress;
  std::vector<std::string> plugin_finalizers;
};

// Why a plugin is called, which decides what is said about it.
enum class Occasion : uint8_t {
  kNone,
  kChanged,   // The Service is new or has changed, or its last attempt failed.
  kPoll,      // Its last result was pending.
  kBackends,  // Only Nodes or endpoints changed.
  kDrift,     // Nothing changed that the host knows of.
};

struct Due {
  Occasion occasion = Occasion::kNone;
  absl::Duration wait;  // With kNone: when to look again.
};

// Whether the Service has lost what the last attempt left on it.
bool IsTamperedWith(const kube::Service& service, const Progress& progress);

Due WhatIsDue(const kube::Service& service, const Surroundings& surroundings,
              const Progress& progress, absl::Time now);

}  // namespace hawser::host
