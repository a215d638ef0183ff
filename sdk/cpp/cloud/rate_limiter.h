#pragma once

#include <optional>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

#include "hawser/base/backoff.h"
#include "hawser/base/event_loop.h"
#include "hawser/cloud/clock.h"

namespace hawser::cloud {

struct RateLimits {
  // For each bucket. Zero leaves the limit to the cloud.
  double requests_per_second = 0;
  int burst = 1;
  // How long a bucket rests each time that it is throttled, unless the cloud asks for longer.
  Backoff pause = {.first = absl::Milliseconds(100), .limit = absl::Seconds(30)};
};

// Paces requests in named buckets, which should match the cloud's own. When one request is
// throttled, all in its bucket pause, and then resume one by one. It never blocks. Thread-safe.
class RateLimiter {
 public:
  explicit RateLimiter(RateLimits limits = {}, Clock clock = MonotonicNow);

  // Gives one bucket limits of its own.
  void SetLimits(absl::string_view bucket, RateLimits limits);

  // Books a turn and returns the wait for it. If that would exceed `patience`, it books nothing and
  // returns ResourceExhausted, with the wait as its sdk::RetryAfter().
  absl::StatusOr<absl::Duration> Reserve(absl::string_view bucket, absl::Duration patience);

  // Returns how long the bucket now rests.
  absl::Duration OnThrottled(absl::string_view bucket, std::optional<absl::Duration> retry_after);
  void OnAccepted(absl::string_view bucket);

 private:
  struct Bucket {
    RateLimits limits;
    // When the bucket would be full again.
    absl::Time full_at = absl::InfinitePast();
    absl::Time paused_until = absl::InfinitePast();
    // After a pause: the earliest time for the next request.
    absl::Time next_turn = absl::InfinitePast();
    int throttles = 0;
  };

  Bucket& Find(absl::string_view bucket) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const RateLimits limits_;
  const Clock clock_;
  absl::Mutex mutex_;
  Jitter jitter_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, Bucket> buckets_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hawser::cloud
