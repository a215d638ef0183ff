#include "host/election/candidate.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"
#include "hawser/base/metrics.h"
#include "hawser/base/status.h"
#include "host/kube/client/errors.h"

namespace hawser::election {
namespace {

constexpr double kLongestPoll = 2.2;  // In retry periods.
constexpr absl::Duration kDeniedWatchPeriod = absl::Minutes(5);

const Gauge& LeaderGauge() {
  static const Gauge gauge("leader_election_master_status",
                           "1 if this replica leads, and 0 if it stands by.", {"name"});
  return gauge;
}

const Counter& SlowPathCounter() {
  static const Counter counter("leader_election_slowpath_total",
                               "Renewals that had to read the Lease first.", {"name"});
  return counter;
}

// A Lease holds whole seconds. Rounding down, as client-go does, must not let others in before our
// own deadline, nor before a renewal can fall into the next second.
int64_t WholeSeconds(const Settings& settings) {
  return std::max({absl::ToInt64Seconds(settings.lease_duration),
                   absl::ToInt64Seconds(settings.renew_deadline) + 1, int64_t{2}});
}

bool LostRace(const absl::Status& error) {
  return absl::IsAborted(error) || absl::IsAlreadyExists(error);
}

}  // namespace

Candidate::Candidate(Executor& executor, LeaseLock& lock, Settings settings, Callbacks callbacks,
                     std::function<void(const std::string&)> holder_seen, uint64_t seed)
    : executor_(executor),
      lock_(lock),
      settings_(std::move(settings)),
      callbacks_(std::move(callbacks)),
      holder_seen_(std::move(holder_seen)),
      duration_seconds_(WholeSeconds(settings_)),
      jitter_(seed),
      alarm_(executor),
      deadline_(executor) {}

void Candidate::Start() {
  if (phase_ != Phase::kStandby || campaign_ != nullptr) return;
  LogInfo(absl::StrCat("attempting to acquire leader lease ", settings_.ns, "/", settings_.name),
          {{"identity", settings_.identity}});
  LeaderGauge().Set({settings_.name}, 0);
  campaign_ = std::make_unique<TaskGroup>();
  campaign_->Spawn(Campaign());
}

void Candidate::SetFitness(Fitness fitness) {
  fitness_ = std::move(fitness);
  if (should_offer()) Wake();
}

bool Candidate::should_offer() const {
  return phase_ == Phase::kStandby && lease_ && !missing_ && !ours() &&
         ShouldOffer(lease_->handover, lease_->record.holder, fitness_);
}

bool Candidate::ours() const { return lease_ && lease_->record.holder == settings_.identity; }

// A Lease that was deleted under its holder is waited out too, since the holder may not know yet.
absl::Time Candidate::free_at() const {
  if (!lease_ || ours()) return absl::InfinitePast();
  if (!lease_->record.holder.empty()) {
    return changed_at_ + absl::Seconds(lease_->record.duration_seconds);
  }
  // A successor that it was released for gets the time to notice, even if it only polls.
  const std::string& successor = lease_->handover.to;
  return successor.empty() || successor == settings_.identity
             ? absl::InfinitePast()
             : changed_at_ + settings_.retry_period * (kLongestPoll + 1);
}

Task<> Candidate::Campaign() {
  for (bool read = true; phase_ == Phase::kStandby;) {
    absl::Status outcome;
    if (read) outcome = co_await Read();
    if (outcome.ok() && executor_.Now() >= free_at()) outcome = co_await Claim();
    if (outcome.ok() && should_offer()) outcome = co_await Offer();
    if (phase_ != Phase::kStandby) break;
    Report(outcome);
    if (watch_ == nullptr && lease_) {
      watch_ = std::make_unique<TaskGroup>();
      watch_->Spawn(WatchLease());
    }
    // After a failure the Lease may still look free, and only a pause keeps that from spinning.
    if (!outcome.ok()) {
      co_await WaitUntil(executor_.Now() + settings_.retry_period);
    } else {
      co_await AwaitChance();
    }
    // A claim is guarded by the version, so one that rests on old news fails and does no harm.
    read = !outcome.ok() || executor_.Now() < free_at();
  }
  watch_.reset();
  co_await Lead();
}

// Returns when the Lease may be free, or it is time to look. News from the watch puts the look off,
// so a watch that is denied or dead simply leaves us polling.
Task<> Candidate::AwaitChance() {
  const absl::Duration longest = settings_.retry_period * kLongestPoll;
  const absl::Time poll_at = executor_.Now() + jitter_.Between(settings_.retry_period, longest);
  while (true) {
    const absl::Time next = std::min(free_at(), std::max(poll_at, heard_at_ + longest));
    if (executor_.Now() >= next || should_offer()) co_return;
    co_await WaitUntil(next);
  }
}

Task<> Candidate::WatchLease() {
  const std::function<void(Lease)> on_change = [this](Lease lease) {
    if (lease_ && lease.version <= lease_->version) return;
    heard_at_ = executor_.Now();
    Observe(std::move(lease));
    Wake();
  };
  for (bool denied = false;;) {
    const absl::Time start = executor_.Now();
    const absl::Status ended = co_await lock_.Watch(on_change);
    if (absl::IsPermissionDenied(ended)) {
      if (!std::exchange(denied, true)) {
        LogInfo("Polling the Lease; with the verb watch on leases, a takeover would be quicker");
      }
      co_await Sleep(executor_, kDeniedWatchPeriod);
    } else {
      co_await Sleep(executor_, start + settings_.retry_period - executor_.Now());
    }
  }
}

Task<> Candidate::Lead() {
  while (phase_ == Phase::kLeading) {
    // From when the last try was sent: a slow reply has already used up part of the deadline.
    co_await WaitUntil(tried_at_ + settings_.retry_period);
    if (phase_ != Phase::kLeading) break;
    absl::Status outcome = co_await Claim();
    if (!outcome.ok() && phase_ == Phase::kLeading) {
      SlowPathCounter().Add({settings_.name});
      outcome = co_await Read();
      if (outcome.ok() && !ours() && lease_ && !lease_->record.holder.empty()) {
        Lose(absl::StrCat("the Lease is held by ", lease_->record.holder));
      } else if (outcome.ok()) {
        outcome = co_await Claim();
      }
    }
    Report(outcome);
  }
}

Task<absl::Status> Candidate::Read() {
  const uint64_t version_before = lease_ ? lease_->version : 0;
  absl::StatusOr<std::optional<Lease>> read = co_await lock_.Get();
  if (!read.ok()) co_return read.status();
  std::optional<Lease> found = *std::move(read);
  // The watch may have overtaken the reply. Otherwise even a lower version is the truth: etcd has
  // been restored.
  const bool overtaken =
      lease_ && lease_->version != version_before && (!found || found->version < lease_->version);
  if (overtaken) co_return absl::OkStatus();
  missing_ = !found;
  if (found) Observe(*std::move(found));
  co_return absl::OkStatus();
}

Task<absl::Status> Candidate::Claim() {
  const absl::Time sent = tried_at_ = executor_.Now();
  if (phase_ == Phase::kLeading && sent >= valid_until_) Lose("the renew deadline passed");
  if (phase_ == Phase::kOver) co_return absl::OkStatus();
  const std::optional<Lease> base = missing_ ? std::nullopt : lease_;
  const absl::Time wall = executor_.WallNow();
  Record record{settings_.identity, duration_seconds_, wall, wall, 0};
  if (base) {
    if (ours()) record.acquired = base->record.acquired;
    record.transitions = base->record.transitions + (ours() ? 0 : 1);
  }
  const Handover handover =
      CallForSuccessor(settings_.identity, fitness_, base ? base->handover : Handover());
  absl::StatusOr<Lease> written = co_await lock_.Write(base, record, handover);
  if (!written.ok()) co_return written.status();
  Observe(*std::move(written));
  Extend(sent, wall);
  if (phase_ == Phase::kLeading && !handover.to.empty() && callbacks_.outdone) {
    callbacks_.outdone(handover.to);
  }
  co_return absl::OkStatus();
}

// The record stays as it is, so this neither renews the Lease nor takes it.
Task<absl::Status> Candidate::Offer() {
  const Lease base = lease_.value_or(Lease());
  Handover offer = base.handover;
  offer.to = settings_.identity;
  absl::StatusOr<Lease> written = co_await lock_.Write(base, base.record, offer);
  if (!written.ok()) co_return written.status();
  LogInfo("Offered to lead, since plugins that work here fail at the leader",
          {{"holder", offer.from}});
  if (lease_ && written->version > lease_->version) Observe(*std::move(written));
  co_return absl::OkStatus();
}

void Candidate::Observe(Lease lease) {
  if (!lease_ || lease_->record != lease.record) changed_at_ = executor_.Now();
  const bool new_holder = !lease_ || lease_->record.holder != lease.record.holder;
  missing_ = false;
  const std::string& holder = lease_.emplace(std::move(lease)).record.holder;
  if (!new_holder) return;
  if (!ours() && !holder.empty()) LogInfo("Another replica leads", {{"holder", holder}});
  if (holder_seen_) holder_seen_(holder);
}

// Takes note of a successful write that was sent at `sent` and gave `renewed` as its time.
void Candidate::Extend(absl::Time sent, absl::Time renewed) {
  const absl::Time now = executor_.Now();
  if (phase_ == Phase::kLeading && now >= valid_until_) Lose("the renew deadline passed");
  if (phase_ == Phase::kOver) return;
  // client-go compares whole seconds, so it counts from the first renewal within each.
  const int64_t second = absl::ToUnixSeconds(renewed);
  if (std::exchange(written_second_, second) != second) written_second_sent_ = sent;
  valid_until_ = std::min(sent + settings_.renew_deadline,
                          written_second_sent_ + absl::Seconds(duration_seconds_));
  if (now >= valid_until_) return;  // The reply came too late to act on.

  deadline_.Start(valid_until_ - now, [this] { Lose("the renew deadline passed"); });
  if (callbacks_.renewed) callbacks_.renewed(valid_until_);
  if (std::exchange(phase_, Phase::kLeading) == Phase::kLeading) return;
  LogInfo(absl::StrCat("successfully acquired lease ", settings_.ns, "/", settings_.name));
  LeaderGauge().Set({settings_.name}, 1);
  if (callbacks_.started_leading) callbacks_.started_leading();
}

void Candidate::Lose(absl::string_view why) {
  if (std::exchange(phase_, Phase::kOver) != Phase::kLeading) return;
  deadline_.Stop();
  LeaderGauge().Set({settings_.name}, 0);
  LogFields fields = {{"reason", why}};
  if (!last_fault_.ok()) fields.emplace_back("err", last_fault_.message());
  LogError("leaderelection lost", fields);
  if (callbacks_.lost) callbacks_.lost();
}

// Logs when the kind of trouble changes, not at every try.
void Candidate::Report(const absl::Status& outcome) {
  if (std::exchange(last_fault_, outcome).code() == outcome.code()) return;
  if (outcome.ok() || LostRace(outcome) || kube::IsDeniedByRbac(outcome)) return;
  LogWarning("Cannot use the Lease; retrying", {{"err", outcome.message()}});
}

Future<Done> Candidate::WaitUntil(absl::Time when) {
  woken_ = {};
  alarm_.Start(when - executor_.Now(), [woken = woken_] { woken.Set({}); });
  return woken_.future();
}

// Through the executor, since the campaign may end the watch that calls this.
void Candidate::Wake() {
  alarm_.Start(absl::ZeroDuration(), [woken = woken_] { woken.Set({}); });
}

Task<absl::Status> Candidate::Release() {
  campaign_.reset();
  watch_.reset();
  deadline_.Stop();
  LeaderGauge().Set({settings_.name}, 0);
  if (std::exchange(phase_, Phase::kOver) == Phase::kOver || tried_at_ == absl::InfinitePast()) {
    co_return absl::OkStatus();
  }
  // A write that was cancelled just now may have taken effect, or may yet.
  absl::Status outcome;
  for (int tries = 0; tries < 3; ++tries) {
    if (tries > 0 || !ours()) {
      outcome = co_await Read();
      if (!outcome.ok()) break;
    }
    if (missing_ || !lease_ || !ours()) break;
    const absl::Time wall = executor_.WallNow();
    const Record record{"", 1, wall, wall, lease_->record.transitions};
    absl::StatusOr<Lease> written = co_await lock_.Write(lease_, record, lease_->handover);
    outcome = written.status();
    if (written.ok()) {
      Observe(*std::move(written));
      LogInfo(absl::StrCat("released lease ", settings_.ns, "/", settings_.name));
    }
    if (!LostRace(outcome)) break;
  }
  co_return outcome;
}

}  // namespace hawser::election
