// Reads that many calls share.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/status.h"
#include "hawser/cloud/clock.h"
#include "hawser/cloud/keyed_mutex.h"
#include "hawser/server/call_context.h"

namespace hawser::cloud {

// Keeps each key's value for a time, and loads it for one caller at a time. Those who waited for a
// load get its result, a failure too; no later caller gets a failure. Thread-safe.
template <typename T>
class SharedCache {
 public:
  using Result = absl::StatusOr<std::shared_ptr<const T>>;
  using Loader = absl::FunctionRef<absl::StatusOr<T>()>;

  explicit SharedCache(absl::Duration time_to_live = absl::InfiniteDuration(),
                       Clock clock = MonotonicNow)
      : time_to_live_(time_to_live), clock_(std::move(clock)) {}

  // `load` runs on the caller's thread, and should use `context`.
  Result Get(const sdk::CallContext& context, absl::string_view key, Loader load) {
    const uint64_t arrival = Tick();
    if (std::optional<Result> known = Find(key, arrival)) return *std::move(known);
    HAWSER_ASSIGN_OR_RETURN(const KeyedMutex::Guard turn, loading_.Lock(context, key));
    if (std::optional<Result> known = Find(key, arrival)) return *std::move(known);

    Entry entry;
    entry.expires = clock_() + time_to_live_;
    const uint64_t start = Tick();
    absl::StatusOr<T> value = load();
    entry.result =
        value.ok() ? Result(std::make_shared<const T>(*std::move(value))) : Result(value.status());
    // That this caller ran out of time says nothing to the others.
    if (entry.result.ok() || context.CheckActive().ok()) Store(key, entry, start);
    return entry.result;
  }

  // Call it after a write. Loads that are under way are not kept either: they may have missed it.
  void Invalidate(absl::string_view key) {
    const absl::MutexLock lock(&mutex_);
    entries_.erase(key);
    invalidated_ = ++ticks_;
  }

 private:
  struct Entry {
    Result result;
    absl::Time expires;
    uint64_t stored = 0;
  };

  // Orders arrivals, loads and invalidations.
  uint64_t Tick() {
    const absl::MutexLock lock(&mutex_);
    return ++ticks_;
  }

  std::optional<Result> Find(absl::string_view key, uint64_t arrival) {
    const absl::MutexLock lock(&mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return std::nullopt;
    const Entry& entry = found->second;
    const bool waited_for = entry.stored > arrival;
    if (waited_for || (entry.result.ok() && clock_() < entry.expires)) return entry.result;
    return std::nullopt;
  }

  void Store(absl::string_view key, Entry entry, uint64_t start) {
    const absl::MutexLock lock(&mutex_);
    if (invalidated_ > start) return;
    const absl::Time now = clock_();
    absl::erase_if(entries_, [&](const auto& other) { return other.second.expires <= now; });
    entry.stored = ++ticks_;
    entries_.insert_or_assign(std::string(key), std::move(entry));
  }

  const absl::Duration time_to_live_;
  const Clock clock_;
  KeyedMutex loading_;
  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  uint64_t ticks_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t invalidated_ ABSL_GUARDED_BY(mutex_) = 0;
};

// The same for one value. By default it is read once, and kept for good.
template <typename T>
class SharedValue {
 public:
  explicit SharedValue(absl::Duration time_to_live = absl::InfiniteDuration(),
                       Clock clock = MonotonicNow)
      : cache_(time_to_live, std::move(clock)) {}

  absl::StatusOr<std::shared_ptr<const T>> Get(const sdk::CallContext& context,
                                               absl::FunctionRef<absl::StatusOr<T>()> load) {
    return cache_.Get(context, "", load);
  }
  void Invalidate() { cache_.Invalidate(""); }

 private:
  SharedCache<T> cache_;
};

}  // namespace hawser::cloud
