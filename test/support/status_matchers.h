// Matchers for absl::Status and absl::StatusOr, which Debian's Abseil lacks.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gmock/gmock.h"

namespace hawser {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER(IsOk, "is OK") {
  *result_listener << StatusOf(arg);
  return StatusOf(arg).ok();
}

MATCHER_P(IsOkAndHolds, inner, "") {
  *result_listener << arg.status();
  return arg.ok() && testing::ExplainMatchResult(inner, *arg, result_listener);
}

// An error whose message holds `text`.
MATCHER_P(FailsWith, text, "") {
  *result_listener << StatusOf(arg);
  return !StatusOf(arg).ok() &&
         std::string(StatusOf(arg).message()).find(text) != std::string::npos;
}

}  // namespace hawser
