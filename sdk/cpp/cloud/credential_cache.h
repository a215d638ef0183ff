#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/cleanup/cleanup.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/cloud/clock.h"
#include "hawser/cloud/keyed_mutex.h"
#include "hawser/cloud/secret_files.h"
#include "hawser/server/call_context.h"

namespace hawser::cloud {

template <typename T>
struct Expiring {
  T value;
  // On the wall clock, as clouds give it.
  absl::Time expires = absl::InfiniteFuture();
};

struct CredentialOptions {
  // They are renewed this long before they expire, but not before half their life is over.
  absl::Duration margin = absl::Minutes(5);
  // The pause after a renewal that failed while the old ones were still good.
  absl::Duration retry_period = absl::Seconds(10);
  // They are also renewed when the content of one of these changes.
  std::vector<std::string> files;
  Clock clock = absl::Now;
};

// Holds one set of credentials. One caller at a time renews them, inside its own call; the others
// go on with the old ones while those are good, as all do if the renewal fails. Thread-safe.
template <typename T>
class CredentialCache {
 public:
  // Reads its files afresh each time, and calls RegisterSecret() for what it returns.
  using Fetch = std::function<absl::StatusOr<Expiring<T>>(const sdk::CallContext&)>;

  explicit CredentialCache(Fetch fetch, CredentialOptions options = {})
      : fetch_(std::move(fetch)), options_(std::move(options)), files_(options_.files) {}

  absl::StatusOr<T> Get(const sdk::CallContext& context) {
    uint64_t failures = 0;
    {
      const absl::MutexLock lock(&mutex_);
      if (files_.Changed()) {
        renew_at_ = absl::InfinitePast();
        rotated_ = true;
      }
      if (Usable() && (renewing_ || options_.clock() < renew_at_)) return held_->value;
      failures = failures_;
    }
    HAWSER_ASSIGN_OR_RETURN(const KeyedMutex::Guard turn, turns_.Lock(context, ""));
    {
      const absl::MutexLock lock(&mutex_);
      if (Usable() && options_.clock() < renew_at_) return held_->value;
      // Those who waited for a renewal share its failure.
      if (!Usable() && failures_ != failures) return last_failure_;
      renewing_ = true;
      rotated_ = false;
    }
    const absl::Cleanup renewed = [this] {
      const absl::MutexLock lock(&mutex_);
      renewing_ = false;
    };
    return Keep(context, fetch_(context));
  }

  // The cloud refused these. Newer ones, which another caller has fetched meanwhile, stay.
  void Forget(const T& refused) {
    const absl::MutexLock lock(&mutex_);
    if (held_.has_value() && held_->value == refused) held_.reset();
  }

 private:
  bool Usable() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return held_.has_value() && options_.clock() < held_->expires;
  }

  absl::StatusOr<T> Keep(const sdk::CallContext& context, absl::StatusOr<Expiring<T>> fetched) {
    // That this caller ran out of time says nothing to the others.
    if (!fetched.ok() && !context.CheckActive().ok()) return fetched.status();
    const absl::MutexLock lock(&mutex_);
    const absl::Time now = options_.clock();
    absl::Time renew_at = now + options_.retry_period;
    if (fetched.ok()) {
      held_ = *std::move(fetched);
      if (held_->expires <= now) {
        // Our clock may be wrong, so the cloud decides.
        held_->expires = renew_at;
      } else {
        renew_at = std::max(held_->expires - options_.margin, now + (held_->expires - now) / 2);
      }
    } else if (Usable()) {
      LogWarning("Could not renew the credentials; the old ones stay in use",
                 {{"err", fetched.status().message()}});
    } else {
      ++failures_;
      last_failure_ = fetched.status();
      return last_failure_;
    }
    // A file that changed during the fetch may have been read too early.
    if (!rotated_) renew_at_ = renew_at;
    return held_->value;
  }

  const Fetch fetch_;
  const CredentialOptions options_;
  KeyedMutex turns_;
  absl::Mutex mutex_;
  WatchedFiles files_ ABSL_GUARDED_BY(mutex_);
  std::optional<Expiring<T>> held_ ABSL_GUARDED_BY(mutex_);
  absl::Time renew_at_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
  bool renewing_ ABSL_GUARDED_BY(mutex_) = false;
  bool rotated_ ABSL_GUARDED_BY(mutex_) = false;
  uint64_t failures_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status last_failure_ ABSL_GUARDED_BY(mutex_);
};

using TokenCache = CredentialCache<std::string>;

}  // namespace hawser::cloud
