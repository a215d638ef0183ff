#include "host/kube/events/correlator.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"

namespace hawser::kube {
namespace {

constexpr absl::Duration kFoldingGap = absl::Minutes(10);
constexpr absl::Duration kRefillPeriod = absl::Minutes(5);
constexpr int kBucketSize = 25;

}  // namespace

bool Correlator::Series::Folds(uint32_t message, absl::Time now) {
  if (now - std::exchange(last_seen, now) > kFoldingGap) message_count = 0;
  if (std::count(messages.begin(), messages.begin() + message_count, message) > 0) return false;
  if (message_count == messages.size()) return true;
  messages.at(message_count++) = message;
  return false;
}

bool Correlator::Series::TakeToken(absl::Time now) {
  const absl::Time full_at = std::max(bucket_full_at, now) + kRefillPeriod;
  if (full_at - now > kBucketSize * kRefillPeriod) return false;
  bucket_full_at = full_at;
  return true;
}

std::optional<Correlator::Verdict> Correlator::Observe(absl::string_view component,
                                                       const ObjectRef& object, EventType type,
                                                       absl::string_view reason,
                                                       absl::string_view message, absl::Time now,
                                                       absl::Time wall) {
  const uint64_t series_key =
      absl::HashOf(component, object.kind, object.ns, object.name, object.uid, type, reason);
  const uint64_t message_key = absl::HashOf(series_key, message);
  Series& series = series_[series_key];
  const bool folded = series.Folds(static_cast<uint32_t>(message_key), now);

  Verdict& event = events_[folded ? series_key : message_key];
  if (event.count++ == 0) {
    event.stamp = last_stamp_ = std::max(last_stamp_ + 1, absl::ToUnixNanos(wall));
    event.folded = folded;
  }
  // One that is dropped has been counted, so the next that is written tells of it.
  if (!series.TakeToken(now)) return std::nullopt;
  return event;
}

}  // namespace hawser::kube
