#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "hawser/base/task.h"
#include "host/election/handover.h"

namespace hawser::election {

// The part of a Lease's spec that an election uses. Its times are by the writer's calendar, and are
// never compared with ours.
struct Record {
  std::string holder;  // Empty if the Lease is free.
  int64_t duration_seconds = 0;
  absl::Time acquired;
  absl::Time renewed;
  int64_t transitions = 0;
  bool operator==(const Record&) const = default;
};

struct Lease {
  Record record;
  Handover handover;  // In an annotation, where client-go keeps it and pays it no heed.
  uint64_t version = 0;
  std::string uid;
  std::string json;  // The whole object, so that a write keeps what we do not know.
};

// The one Lease that a Candidate competes for. For the executor's thread only. Each request ends
// within its time limit, and destroying a task cancels it.
class LeaseLock {
 public:
  virtual ~LeaseLock() = default;

  // Nullopt only if the server says that there is none.
  virtual Task<absl::StatusOr<std::optional<Lease>>> Get() = 0;
  // Replaces `base`, or with none creates the Lease. Fails if another write came first.
  virtual Task<absl::StatusOr<Lease>> Write(std::optional<Lease> base, Record record,
                                            Handover handover) = 0;
  // Reports the Lease, perhaps a stale one at first, and then each change, until the watch ends.
  virtual Task<absl::Status> Watch(std::function<void(Lease)> on_change) = 0;
};

}  // namespace hawser::election
