#include "hawser/cloud/keyed_mutex.h"

#include <algorithm>
#include <utility>

#include "hawser/base/status.h"

namespace hawser::cloud {

KeyedMutex::Guard::Guard(Guard&& other) noexcept
    : owner_(std::exchange(other.owner_, nullptr)), key_(std::move(other.key_)) {}

KeyedMutex::Guard::~Guard() {
  if (owner_ == nullptr) return;
  const std::lock_guard lock(owner_->mutex_);
  owner_->held_.erase(key_);
  owner_->released_.notify_all();
}

absl::StatusOr<KeyedMutex::Guard> KeyedMutex::Lock(const sdk::CallContext& context,
                                                   absl::string_view key) {
  while (true) {
    HAWSER_RETURN_IF_ERROR(context.CheckActive());
    // In steps, since an infinite wait would overflow the standard clock.
    const absl::Duration step = std::min(context.TimeLeft(), absl::Hours(1));
    std::unique_lock lock(mutex_);
    if (released_.wait_for(lock, context.stop_token(), absl::ToChronoNanoseconds(step),
                           [&] { return !held_.contains(key); })) {
      held_.emplace(key);
      return Guard(this, key);
    }
  }
}

}  // namespace hawser::cloud
