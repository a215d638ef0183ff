// What AWS's error codes mean for a plan.
#pragma once

#include <initializer_list>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/server/result.h"
#include "plugins/aws/query/errors.h"

namespace hawser::aws::lb {

inline bool HasCode(const absl::Status& status, std::initializer_list<absl::string_view> codes) {
  return absl::c_linear_search(codes, ErrorCode(status));
}

// OK in place of the error `code`.
inline absl::Status Tolerating(const absl::Status& status, absl::string_view code) {
  return HasCode(status, {code}) ? absl::OkStatus() : status;
}

// A write met something that the reads before it did not show, as they may not for a moment.
inline absl::Status LookAgain(absl::string_view what) {
  return sdk::Pending(absl::StrCat("AWS does not list ", what, " as it is yet"), absl::Seconds(2));
}

// AWS takes up to a few minutes to let go of what a deleted load balancer used.
inline absl::Status StillInUse(absl::string_view what) {
  return sdk::Pending(absl::StrCat(what, " is still in use"), absl::Seconds(5));
}

}  // namespace hawser::aws::lb
