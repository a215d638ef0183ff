#include "hawser/cloud/rate_limiter.h"

#include <algorithm>
#include <random>
#include <utility>

#include "hawser/server/result.h"

namespace hawser::cloud {

RateLimiter::RateLimiter(RateLimits limits, Clock clock)
    : limits_(limits), clock_(std::move(clock)), jitter_(std::random_device()()) {}

RateLimiter::Bucket& RateLimiter::Find(absl::string_view bucket) {
  return buckets_.try_emplace(bucket, Bucket{.limits = limits_}).first->second;
}

void RateLimiter::SetLimits(absl::string_view bucket, RateLimits limits) {
  const absl::MutexLock lock(&mutex_);
  Find(bucket).limits = limits;
}

absl::StatusOr<absl::Duration> RateLimiter::Reserve(absl::string_view bucket,
                                                    absl::Duration patience) {
  const absl::MutexLock lock(&mutex_);
  Bucket& state = Find(bucket);
  const RateLimits& limits = state.limits;
  const absl::Time now = clock_();
  const absl::Duration interval = limits.requests_per_second > 0
                                      ? absl::Seconds(1) / limits.requests_per_second
                                      : absl::ZeroDuration();
  const absl::Time has_token = state.full_at - interval * std::max(0, limits.burst - 1);
  const absl::Time turn = std::max({now, has_token, state.paused_until, state.next_turn});
  if (turn - now > patience) {
    return sdk::WithRetryAfter(
        absl::ResourceExhaustedError(state.throttles > 0 ? "held back: the cloud is throttling"
                                                         : "held back by the rate limit"),
        turn - now);
  }
  if (interval > absl::ZeroDuration()) state.full_at = std::max(state.full_at, turn) + interval;
  if (state.throttles > 0) state.next_turn = turn + limits.pause.first / 2;
  return turn - now;
}

absl::Duration RateLimiter::OnThrottled(absl::string_view bucket,
                                        std::optional<absl::Duration> retry_after) {
  const absl::MutexLock lock(&mutex_);
  Bucket& state = Find(bucket);
  const absl::Time now = clock_();
  // Requests that were under way together are throttled together, and count once.
  if (now >= state.paused_until) {
    const absl::Duration pause = state.limits.pause.After(++state.throttles);
    state.paused_until = now + jitter_.Between(pause / 2, pause);
  }
  if (retry_after.has_value()) {
    state.paused_until = std::max(state.paused_until, now + *retry_after);
  }
  return state.paused_until - now;
}

void RateLimiter::OnAccepted(absl::string_view bucket) {
  const absl::MutexLock lock(&mutex_);
  Bucket& state = Find(bucket);
  if (clock_() < state.paused_until) return;
  state.throttles /= 2;
  if (state.throttles == 0) state.next_turn = absl::InfinitePast();
}

}  // namespace hawser::cloud
