// How a leader whose plugins fail finds a better replica. Pure.
//
// The leader says on the Lease which of its plugins work. A standby offers itself only if it has
// all of those and at least one of the others, so each handover is a strict gain and none happens
// while every replica has the same trouble.
#pragma once

#include <set>
#include <string>

#include "absl/strings/string_view.h"

namespace hawser::election {

inline constexpr const char* kHandoverAnnotation = "hawser/handover";

// A replica's plugins, by name.
struct Fitness {
  std::set<std::string> failing;  // Down for a long time.
  std::set<std::string> working;  // All the others.
  std::set<std::string> steady;   // Those of `working` that have been up for a long time.
  bool operator==(const Fitness&) const = default;
};

// A leader's call for a successor. The default value is none.
struct Handover {
  std::string from;  // The leader's identity.
  std::set<std::string> working;
  std::set<std::string> failing;
  std::string to;  // The standby that has offered itself.
  bool operator==(const Handover&) const = default;
};

// What a leader writes with a renewal. An offer stands only for the call that it answered.
Handover CallForSuccessor(const std::string& identity, const Fitness& fitness,
                          const Handover& present);

// Whether a standby should offer itself. A call left by an earlier holder means nothing.
bool ShouldOffer(const Handover& call, absl::string_view holder, const Fitness& fitness);

std::string EncodeHandover(const Handover& handover);
// Text that is not a handover reads as none.
Handover DecodeHandover(absl::string_view text);

}  // namespace hawser::election
