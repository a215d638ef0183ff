#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "host/kube/events/lru.h"
#include "host/kube/model/api.h"

namespace hawser::kube {

// Decides which Event object an occurrence belongs to, as client-go does: repeats are counted, many
// similar messages are folded into one Event, and a flood is cut off. It keeps hashes and no text,
// under 1 MB in all. Not thread-safe.
class Correlator {
 public:
  static constexpr size_t kCapacity = 4096;

  struct Verdict {
    // Names the Event: when it first occurred, in nanoseconds. No two Events have the same.
    int64_t stamp = 0;
    int32_t count = 0;
    bool folded = false;
  };

  // Nullopt if the occurrence is to be dropped. `now` is steady; `wall` is the calendar's time.
  std::optional<Verdict> Observe(absl::string_view component, const ObjectRef& object,
                                 EventType type, absl::string_view reason,
                                 absl::string_view message, absl::Time now, absl::Time wall);

 private:
  // The Events that differ only in their messages. The reason is part of the key for the rate limit
  // too, so that a flood of one reason cannot hide the outcome under another.
  struct Series {
    absl::Time last_seen = absl::InfinitePast();
    absl::Time bucket_full_at = absl::InfinitePast();
    std::array<uint32_t, 9> messages{};  // The tenth is folded.
    uint8_t message_count = 0;

    bool Folds(uint32_t message, absl::Time now);
    bool TakeToken(absl::Time now);
  };

  Lru<Series> series_{kCapacity};
  Lru<Verdict> events_{kCapacity};
  int64_t last_stamp_ = 0;
};

}  // namespace hawser::kube
