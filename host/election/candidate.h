#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "hawser/base/backoff.h"
#include "hawser/base/executor.h"
#include "hawser/base/future.h"
#include "hawser/base/task.h"
#include "host/election/lease.h"
#include "host/election/settings.h"

namespace hawser::election {

// The decisions of one replica: when to take the Lease, renew it and give up. It owns no thread and
// reads no clock. For the executor's thread only, and not to be destroyed from a callback.
class Candidate {
 public:
  // `settings` is valid and has an identity. `holder_seen` runs when the holder changes.
  Candidate(Executor& executor, LeaseLock& lock, Settings settings, Callbacks callbacks,
            std::function<void(const std::string& holder)> holder_seen, uint64_t seed);

  void Start();
  void SetFitness(Fitness fitness);
  // Leaves the election at once, then frees the Lease if it is ours. Not from a callback.
  Task<absl::Status> Release();

  // The Lease as last seen.
  [[nodiscard]] const std::optional<Lease>& lease() const { return lease_; }

 private:
  enum class Phase : uint8_t { kStandby, kLeading, kOver };

  Task<> Campaign();
  Task<> AwaitChance();
  Task<> WatchLease();
  Task<> Lead();
  Task<absl::Status> Read();
  Task<absl::Status> Claim();
  Task<absl::Status> Offer();
  void Observe(Lease lease);
  void Extend(absl::Time sent, absl::Time renewed);
  void Lose(absl::string_view why);
  void Report(const absl::Status& outcome);
  // Sleeps until `when`, or until Wake().
  Future<Done> WaitUntil(absl::Time when);
  void Wake();

  [[nodiscard]] bool ours() const;
  [[nodiscard]] bool should_offer() const;
  // When the Lease may be taken, by what has been seen of it.
  [[nodiscard]] absl::Time free_at() const;

  Executor& executor_;
  LeaseLock& lock_;
  const Settings settings_;
  const Callbacks callbacks_;
  const std::function<void(const std::string&)> holder_seen_;
  const int64_t duration_seconds_;  // What we write.
  Jitter jitter_;

  Phase phase_ = Phase::kStandby;
  Fitness fitness_;
  std::optional<Lease> lease_;
  bool missing_ = false;  // The last read found no Lease; `lease_` is what there was before.
  absl::Time changed_at_ = absl::InfinitePast();  // When we saw its record change.
  absl::Time heard_at_ = absl::InfinitePast();    // When the watch last brought news.
  absl::Time tried_at_ = absl::InfinitePast();    // When the last claim was sent.
  absl::Time valid_until_ = absl::InfinitePast();
  int64_t written_second_ = 0;
  absl::Time written_second_sent_ = absl::InfinitePast();
  absl::Status last_fault_;

  Promise<Done> woken_;
  Timer alarm_;
  Timer deadline_;
  std::unique_ptr<TaskGroup> watch_;
  std::unique_ptr<TaskGroup> campaign_;
};

}  // namespace hawser::election
