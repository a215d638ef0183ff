#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"

#include "hawser/server/call_context.h"

namespace hawser::sdk::internal {

// Lets one writing call at a time work on a thing. A dry run claims nothing. Thread-safe.
class Claims {
 public:
  // Waits until all of `keys` are free and takes them in one step, so that two batches cannot
  // deadlock; or fails when the call ends.
  absl::Status Take(const CallContext& context, const std::vector<std::string>& keys) {
    if (context.dry_run()) return context.CheckActive();
    std::unique_lock lock(mutex_);
    freed_.wait(lock, context.stop_token(), [&] {
      return std::none_of(keys.begin(), keys.end(),
                          [this](const std::string& key) { return taken_.contains(key); });
    });
    absl::Status active = context.CheckActive();
    if (active.ok()) taken_.insert(keys.begin(), keys.end());
    return active;
  }

  void Free(const CallContext& context, const std::string& key) {
    if (context.dry_run()) return;
    const std::lock_guard lock(mutex_);
    taken_.erase(key);
    freed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any freed_;
  absl::flat_hash_set<std::string> taken_;  // Guarded by mutex_.
};

}  // namespace hawser::sdk::internal
