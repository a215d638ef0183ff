// Durations as Go writes them, and as protobuf carries them.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace hawser {

// Reads "90s", "1m30s", "1.5h" and "0" as Go's time.ParseDuration does. The error quotes the text.
absl::StatusOr<absl::Duration> ParseGoDuration(absl::string_view text);

// `Proto` is google.protobuf.Duration.
template <typename Proto>
absl::Duration DurationFromProto(const Proto& proto) {
  return absl::Seconds(proto.seconds()) + absl::Nanoseconds(proto.nanos());
}

template <typename Proto>
void DurationToProto(absl::Duration duration, Proto* proto) {
  absl::Duration rest;
  proto->set_seconds(absl::IDivDuration(duration, absl::Seconds(1), &rest));
  proto->set_nanos(static_cast<int32_t>(absl::ToInt64Nanoseconds(rest)));
}

// `Proto` is google.protobuf.Timestamp.
template <typename Proto>
absl::Time TimeFromProto(const Proto& proto) {
  return absl::UnixEpoch() + DurationFromProto(proto);
}

template <typename Proto>
void TimeToProto(absl::Time time, Proto* proto) {
  const timespec parts = absl::ToTimespec(time);
  proto->set_seconds(parts.tv_sec);
  proto->set_nanos(static_cast<int32_t>(parts.tv_nsec));
}

}  // namespace hawser
