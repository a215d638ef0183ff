#include "host/election/candidate.h"

#include <list>
#include <map>
#include <random>

#include "absl/cleanup/cleanup.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "hawser/base/metrics.h"
#include "test/support/fake_executor.h"
#include "test/support/scoped.h"

namespace hawser::election {
namespace {

using absl::Milliseconds;
using absl::Seconds;

// The Lease, as the API server keeps it.
struct Server {
  void Put(const Record& record, const Handover& handover = {}) {
    lease = Lease{.record = record, .handover = handover, .version = ++version};
    for (const auto& [owner, watcher] : std::map(watchers)) watcher(*lease);
  }
  [[nodiscard]] Record record() const { return lease.value_or(Lease()).record; }

  FakeExecutor executor;
  std::optional<Lease> lease;
  uint64_t version = 0;
  std::map<const void*, std::function<void(Lease)>> watchers;
};

// A Candidate, and its way to the server.
class Replica final : public LeaseLock {
 public:
  Replica(Server& server, const std::string& name, Settings settings = {}, uint64_t seed = 1)
      : server_(server),
        candidate_(
            server.executor, *this, Named(std::move(settings), name),
            {.renewed = [this](absl::Time until) { valid_until = until; },
             .started_leading = [this] { started = server_.executor.Now(); },
             .lost = [this] { Stop(lost); },
             .outdone =
                 [this](const std::string&) { server_.executor.Post([this] { Release(); }); }},
            nullptr, seed) {
    server.executor.Post([this] { candidate_.Start(); });
  }

  Task<absl::StatusOr<std::optional<Lease>>> Get() override {
    ++reads;
    co_await Sleep(server_.executor, delay);
    const std::optional<Lease> found = server_.lease;
    co_await Sleep(server_.executor, delay);
    if (cut_off) co_return absl::UnavailableError("cut off");
    co_return found;
  }

  Task<absl::StatusOr<Lease>> Write(std::optional<Lease> base, Record record,
                                    Handover handover) override {
    ++writes;
    co_await Sleep(server_.executor, delay);
    if (cut_off) co_return absl::UnavailableError("cut off");
    if (base.value_or(Lease()).version != server_.lease.value_or(Lease()).version) {
      co_return absl::AbortedError("conflict");
    }
    server_.Put(record, handover);
    const Lease written{.record = record, .handover = handover, .version = server_.version};
    co_await Sleep(server_.executor, delay);
    if (std::exchange(lose_reply, false)) co_return absl::UnavailableError("reply lost");
    co_return written;
  }

  Task<absl::Status> Watch(std::function<void(Lease)> on_change) override {
    if (watch_denied) co_return absl::PermissionDeniedError("denied");
    server_.watchers[this] = [this, &on_change](Lease lease) {
      if (!cut_off) on_change(std::move(lease));
    };
    const absl::Cleanup leave = [this] { server_.watchers.erase(this); };
    co_await Sleep(server_.executor, Seconds(30));
    co_return absl::OkStatus();
  }

  void Release() {
    Stop(released);
    tasks_.Start(candidate_.Release()).Then([](const absl::Status&) {});
  }
  // Those that are up have been so for long.
  void SetPlugins(const std::set<std::string>& up, const std::set<std::string>& down) {
    candidate_.SetFitness({.failing = down, .working = up, .steady = up});
  }
  [[nodiscard]] bool acting() const { return server_.executor.Now() < valid_until; }

  absl::Duration delay;  // Each way.
  bool cut_off = false;
  bool lose_reply = false;
  bool watch_denied = false;
  int reads = 0;
  int writes = 0;
  absl::Time valid_until = absl::InfinitePast();
  std::optional<absl::Time> started;
  std::optional<absl::Time> lost;
  std::optional<absl::Time> released;

 private:
  static Settings Named(Settings settings, const std::string& name) {
    settings.identity = name;
    return settings;
  }
  void Stop(std::optional<absl::Time>& when) {
    when = server_.executor.Now();
    valid_until = absl::InfinitePast();
  }

  Server& server_;
  Candidate candidate_;
  TaskGroup tasks_;
};

class CandidateTest : public testing::Test {
 protected:
  void Run(double seconds) { server_.executor.RunFor(Seconds(seconds)); }
  [[nodiscard]] absl::Time At(double seconds) const { return zero_ + Seconds(seconds); }

  ScopedLog log_;
  Server server_;
  const absl::Time zero_ = server_.executor.Now();
};

TEST_F(CandidateTest, GivesWayToTheStandbyThatIsBetterAndToNoOther) {
  Replica leader(server_, "leader");
  Run(1);
  Replica same(server_, "same");
  Replica other(server_, "other");
  Replica better(server_, "better");
  better.watch_denied = true;  // The others learn of the release first.
  leader.SetPlugins({"a"}, {"b"});
  same.SetPlugins({"a"}, {"b"});
  other.SetPlugins({"b"}, {"a"});
  better.SetPlugins({}, {"a", "b"});
  Run(600);
  EXPECT_TRUE(leader.acting());
  EXPECT_EQ(server_.record().transitions, 0);

  better.SetPlugins({"a", "b"}, {});
  Run(12);
  EXPECT_TRUE(better.acting());
  EXPECT_LE(leader.released, better.started);
  EXPECT_EQ(server_.record().transitions, 1);
  EXPECT_EQ(server_.lease.value_or(Lease()).handover, Handover());
}

TEST_F(CandidateTest, ASuccessorThatVanishesHoldsTheOthersBackOnlyBriefly) {
  server_.Put({}, {.from = "leader", .failing = {"a"}, .to = "vanished"});
  const Replica a(server_, "a");
  Run(6);
  EXPECT_FALSE(a.acting());
  Run(1);
  EXPECT_TRUE(a.acting());
}

TEST(HandoverTest, AnOfferIsVoidOnceTheCallHasChanged) {
  const Handover offer{.from = "leader", .working = {"a"}, .failing = {"b", "c"}, .to = "standby"};
  EXPECT_EQ(CallForSuccessor("leader", {.failing = {"b", "c"}, .working = {"a"}}, offer), offer);
  EXPECT_EQ(CallForSuccessor("leader", {.failing = {"c"}, .working = {"a", "b"}}, offer).to, "");
  EXPECT_EQ(CallForSuccessor("leader", {.working = {"a", "b", "c"}}, offer), Handover());
  EXPECT_FALSE(ShouldOffer({.from = "earlier", .failing = {"a"}}, "leader", {.steady = {"a"}}));
  EXPECT_EQ(DecodeHandover(EncodeHandover(offer)), offer);
  EXPECT_EQ(DecodeHandover(R"({"from": 1, "working": {"a": 2}, "failing": 3})"), Handover());
}

TEST_F(CandidateTest, CreatesTheLeaseAndRenewsItWithoutReading) {
  const Replica a(server_, "a");
  Run(5);
  EXPECT_EQ(a.started, At(0));
  EXPECT_EQ(server_.record(), (Record{"a", 15, At(0), At(4), 0}));
  EXPECT_EQ(a.valid_until, At(14));
  EXPECT_EQ(a.reads, 1);
  EXPECT_EQ(log_.Count("successfully acquired lease kube-system/cloud-controller-manager"), 1);
  EXPECT_THAT(
      MetricsText(),
      testing::HasSubstr("leader_election_master_status{name=\"cloud-controller-manager\"} 1"));
}

TEST_F(CandidateTest, WaitsOutTheRecordsOwnDurationWhateverItsTimesSay) {
  server_.Put({"other", 40, absl::UnixEpoch(), absl::UnixEpoch(), 6});
  const Replica a(server_, "a");
  Run(41);
  EXPECT_EQ(a.started, At(40));
  EXPECT_EQ(server_.record(), (Record{"a", 15, At(40), At(40), 7}));
}

TEST_F(CandidateTest, AWatchingStandbyTakesOverAReleaseAtOnce) {
  Replica a(server_, "a");
  Run(0.5);
  const Replica b(server_, "b");
  Run(20);
  EXPECT_LE(b.reads, 2);
  EXPECT_EQ(b.writes, 0);
  a.Release();
  Run(0);
  EXPECT_EQ(b.started, At(20.5));
  EXPECT_FALSE(a.lost);
}

TEST_F(CandidateTest, ALeaderStopsAtItsDeadlineAndTheStandbyStartsAtExpiry) {
  Replica a(server_, "a");
  Run(0.5);
  const Replica b(server_, "b");
  Run(10);
  a.cut_off = true;
  Run(30);
  EXPECT_EQ(a.lost, At(20));
  EXPECT_EQ(b.started, At(25));
  EXPECT_EQ(log_.Count("leaderelection lost"), 1);
}

TEST_F(CandidateTest, PollsWhenTheWatchIsDenied) {
  Replica a(server_, "a");
  Run(0.5);
  Replica b(server_, "b");
  b.watch_denied = true;
  Run(700);
  EXPECT_FALSE(b.started);
  a.Release();
  Run(4.4);
  EXPECT_TRUE(b.started);
  EXPECT_EQ(log_.Count("Polling the Lease"), 1);
}

TEST_F(CandidateTest, CountsItsTimeFromWhenARenewalWasSent) {
  Replica a(server_, "a");
  Run(1);
  a.delay = Seconds(2);
  Run(5);
  EXPECT_EQ(a.valid_until, At(12));
  a.delay = Seconds(30);
  Run(100);
  EXPECT_EQ(a.lost, At(12));
  EXPECT_FALSE(a.acting());
}

TEST_F(CandidateTest, StopsAsSoonAsItSeesAnotherHolder) {
  const Replica a(server_, "a");
  Run(1);
  server_.Put({"other", 15});
  Run(60);
  EXPECT_EQ(a.lost, At(2));
  EXPECT_EQ(server_.record().holder, "other");
}

TEST_F(CandidateTest, OutlivesLostRepliesEditsAndDeletion) {
  Replica a(server_, "a");
  a.lose_reply = true;
  Run(3);
  const Replica b(server_, "b");
  a.lose_reply = true;
  Run(20);
  server_.Put(server_.record());
  Run(20);
  server_.lease.reset();
  Run(20);
  EXPECT_TRUE(a.acting());
  EXPECT_FALSE(b.started);
}

TEST_F(CandidateTest, ReleasesInClientGosFormAndOnlyItsOwn) {
  server_.Put({"", 1, {}, {}, 4});
  Replica a(server_, "a");
  Run(1);
  server_.Put(server_.record());
  a.Release();
  Run(60);
  EXPECT_EQ(server_.record(), (Record{"", 1, At(1), At(1), 5}));

  Replica b(server_, "b");
  Run(1);
  server_.Put({"other", 15});
  b.Release();
  Run(1);
  EXPECT_EQ(server_.record().holder, "other");
}

// client-go sees no change in a renewal that stays within one second.
TEST_F(CandidateTest, NeverOutlastsWhatClientGoHasSeen) {
  const Replica a(server_, "a",
                  {.lease_duration = Milliseconds(2900),
                   .renew_deadline = Milliseconds(2800),
                   .retry_period = Milliseconds(100)});
  Run(0.95);
  EXPECT_EQ(server_.record().duration_seconds, 3);
  EXPECT_EQ(a.valid_until, At(3));
}

void Disturb(Replica& replica, std::mt19937& random) {
  const auto dice = random() % 100;
  if (dice < 4) replica.cut_off = dice == 0;
  if (dice == 4) replica.lose_reply = true;
  if (dice > 4 && dice < 10) replica.delay = Milliseconds(dice == 5 ? random() % 6000 : 20);
  if (dice == 10 && random() % 4 == 0) replica.Release();
}

TEST_F(CandidateTest, NeverTwoActAtOnceUnderRandomFaults) {
  int leaders = 0;
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    Server server;
    std::list<Replica> all;
    std::array<Replica*, 3> running{};
    for (int step = 0; step < 2000; ++step) {
      Replica*& replica = running.at(random() % running.size());
      if (replica == nullptr || replica->lost || replica->released) {
        const Settings settings{.lease_duration = Milliseconds(10'001 + random() % 9000)};
        replica = &all.emplace_back(server, absl::StrCat("replica-", step), settings, random());
        replica->watch_denied = random() % 2 == 0;
      }
      Disturb(*replica, random);
      server.executor.RunFor(Milliseconds(250));
      ASSERT_LE(std::count_if(all.begin(), all.end(), std::mem_fn(&Replica::acting)), 1) << seed;
    }
    for (const Replica& replica : all) leaders += replica.started ? 1 : 0;
  }
  EXPECT_GT(leaders, 50);
}

}  // namespace
}  // namespace hawser::election
