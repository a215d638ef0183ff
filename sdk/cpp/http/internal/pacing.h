#pragma once

#include <algorithm>
#include <cstddef>

#include "absl/time/time.h"

namespace hawser::http::internal {

// Says when the client's thread should rest before it looks at its sockets again. Waking costs more
// CPU than handling one message does, so it pays to let several gather. A lone request never waits.
class Pacing {
 public:
  static constexpr size_t kCrowd = 6;
  static constexpr absl::Duration kLongestCrowdRest = absl::Milliseconds(10);
  // Whoever has just written, or has just opened a stream, is waiting for what the stream brings.
  static constexpr absl::Duration kQuietAfter = absl::Seconds(1);
  static constexpr absl::Duration kStreamRest = absl::Milliseconds(40);

  void Began(absl::Time now) { last_activity_ = now; }

  // For a request that is not streamed.
  void Replied(absl::Time now, absl::Duration took) {
    last_activity_ = now;
    usual_ += (took - usual_) / 8;
  }

  // With many replies to come, a small part of their usual time. The server has work meanwhile.
  [[nodiscard]] absl::Duration RestInCrowd(size_t requests) const {
    return requests >= kCrowd ? std::min(usual_ / 4, kLongestCrowdRest) : absl::ZeroDuration();
  }

  // After a piece of a stream, when there is nothing else. A new request cuts it short.
  [[nodiscard]] absl::Duration RestBetweenPieces(absl::Time now, size_t requests) const {
    const bool quiet = requests == 0 && now - last_activity_ >= kQuietAfter;
    return quiet ? kStreamRest : absl::ZeroDuration();
  }

 private:
  absl::Time last_activity_ = absl::InfinitePast();
  absl::Duration usual_;
};

}  // namespace hawser::http::internal
