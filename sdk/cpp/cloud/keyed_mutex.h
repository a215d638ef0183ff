#pragma once

#include <condition_variable>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/server/call_context.h"

namespace hawser::cloud {

// A lock for each cloud resource that calls share, such as a firewall that many Services edit. It
// is made to be held across requests: a wait for it ends with the waiter's call. It is not
// reentrant; take several in the order of their keys. Thread-safe.
class KeyedMutex {
 public:
  // Holds the lock until it is destroyed, which must be before the KeyedMutex is.
  class Guard {
   public:
    Guard(Guard&& other) noexcept;
    Guard& operator=(Guard&&) = delete;
    ~Guard();

   private:
    friend class KeyedMutex;
    Guard(KeyedMutex* owner, absl::string_view key) : owner_(owner), key_(key) {}

    KeyedMutex* owner_;
    std::string key_;
  };

  // Fails as CallContext::CheckActive() does.
  absl::StatusOr<Guard> Lock(const sdk::CallContext& context, absl::string_view key);

 private:
  // Not absl::Mutex, whose waits a std::stop_token cannot end.
  std::mutex mutex_;
  std::condition_variable_any released_;
  absl::flat_hash_set<std::string> held_;  // Guarded by mutex_.
};

}  // namespace hawser::cloud
