#pragma once

#include <string>

#include "absl/time/time.h"

namespace hawser::kube {

// As the API writes a time: RFC 3339, in UTC, to the second.
inline std::string Timestamp(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

}  // namespace hawser::kube
