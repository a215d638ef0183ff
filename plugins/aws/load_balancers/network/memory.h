#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

#include "hawser/base/event_loop.h"
#include "hawser/cloud/clock.h"
#include "hawser/cloud/keyed_mutex.h"
#include "hawser/server/call_context.h"
#include "plugins/aws/load_balancers/api/types.h"

namespace hawser::aws::lb {

// What outlives a call. Losing it costs reads, and never leaves a resource behind. Thread-safe.
class Memory {
 public:
  static constexpr absl::Duration kMachineLifetime = absl::Minutes(10);

  explicit Memory(cloud::Clock clock = MonotonicNow) : clock_(std::move(clock)) {}

  // Held from the read of a security group that Services share to the last write.
  absl::StatusOr<cloud::KeyedMutex::Guard> LockGroup(const sdk::CallContext& context,
                                                     const std::string& group_id) {
    return groups_.Lock(context, group_id);
  }

  // Those of `ids` that were lately seen fit to be targets. Any other is worth a new look.
  Machines RecallMachines(const StringSet& ids) const;
  // `found` is what EC2 answered when it was asked for `ids`.
  void RememberMachines(const StringSet& ids, const Machines& found);
  void ForgetMachines();

  // For a policy without DescribeTags: the additional tags that a Classic ELB is taken to have.
  std::optional<StringMap> LastTags(const std::string& balancer) const;
  void RememberTags(const std::string& balancer, StringMap tags);

  // The time since this was first asked for the load balancer.
  absl::Duration TimeSpentDeleting(const std::string& balancer);
  // Drops its tags and that time.
  void ForgetBalancer(const std::string& balancer);

 private:
  struct Sighting {
    Machine machine;
    absl::Time expires;
  };

  const cloud::Clock clock_;
  cloud::KeyedMutex groups_;
  mutable absl::Mutex mutex_;
  std::map<std::string, Sighting> machines_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, StringMap> tags_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, absl::Time> deleting_since_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hawser::aws::lb
