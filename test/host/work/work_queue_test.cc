#include "host/work/work_queue.h"

#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "gmock/gmock.h"

#include "host/work/permits.h"
#include "host/work/waiting.h"
#include "test/support/fake_executor.h"

namespace hawser::host {
namespace {

using testing::ElementsAre;

// A key's lane is its first letter.
struct QueueRig {
  explicit QueueRig(size_t limit, size_t wave = 1)
      : queue(executor,
              {.name = "test",
               .backoff = {absl::Seconds(1), absl::Seconds(4)},
               .wave = wave,
               .lane_of =
                   [limit](const std::string& key) {
                     return WorkQueue::Lane{key.substr(0, 1), limit};
                   },
               .reconcile = [this](std::string key) { return Reconcile(std::move(key)); }}) {}

  Task<Next> Reconcile(std::string key) {
    EXPECT_TRUE(running.insert(key).second) << key << " runs twice at once";
    starts[key].push_back(absl::ToInt64Milliseconds(executor.Now() - epoch));
    seen[key] = wanted[key];
    co_await Sleep(executor, takes(key));
    running.erase(key);
    co_return next();
  }

  FakeExecutor executor;
  absl::Time epoch = executor.Now();
  std::function<absl::Duration(const std::string&)> takes = [](auto&) {
    return absl::ZeroDuration();
  };
  std::function<Next()> next = Next::Rest;
  std::set<std::string> running;
  std::map<std::string, std::vector<int64_t>> starts;
  std::map<std::string, int> wanted;
  std::map<std::string, int> seen;
  WorkQueue queue;
};

TEST(WorkQueueTest, BacksOffUpToItsLimitAndAnAddCutsTheWaitShort) {
  QueueRig rig(1);
  rig.next = [] { return Next::Retry(); };
  rig.queue.Add("a");
  rig.executor.RunFor(absl::Seconds(12));
  rig.queue.Add("a");
  rig.executor.RunFor(absl::Seconds(1));
  rig.queue.RetryFailed();
  rig.executor.RunFor(absl::Seconds(1));
  EXPECT_THAT(rig.starts["a"], ElementsAre(0, 1000, 3000, 7000, 11000, 12000, 13000, 14000));
}

TEST(WorkQueueTest, APendingKeyDoesNotBackOff) {
  QueueRig rig(1);
  rig.next = [] { return Next::After(absl::Milliseconds(300)); };
  rig.queue.Add("a");
  rig.executor.RunFor(absl::Seconds(1));
  EXPECT_THAT(rig.starts["a"], ElementsAre(0, 300, 600, 900));
}

TEST(WorkQueueTest, AFullLaneHoldsUpNoOther) {
  QueueRig rig(1);
  rig.takes = [](auto&) { return absl::Hours(1); };
  for (const char* key : {"a1", "a2", "b1"}) rig.queue.Add(key);
  rig.executor.RunUntilIdle();
  EXPECT_THAT(rig.running, ElementsAre("a1", "b1"));
  EXPECT_EQ(rig.queue.depth(), 1);
}

TEST(WorkQueueTest, RefillsInWaves) {
  QueueRig rig(/*limit=*/4, /*wave=*/3);
  rig.takes = [](const std::string& key) { return absl::Seconds(key[1] - '0'); };
  for (int i = 1; i <= 7; ++i) rig.queue.Add(absl::StrCat("a", i));
  rig.executor.RunFor(absl::Minutes(1));
  for (const char* key : {"a5", "a6", "a7"}) EXPECT_THAT(rig.starts[key], ElementsAre(3000));
}

TEST(WorkQueueTest, UnderRandomLoadKeepsItsLimitsAndLosesNoChange) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const size_t limit = 1 + random() % 5;
    QueueRig rig(limit, 1 + random() % 6);
    rig.takes = [&](auto&) { return absl::Milliseconds(random() % 20); };
    rig.next = [&] { return random() % 4 == 0 ? Next::Retry() : Next::Rest(); };
    for (int step = 0; step < 300; ++step) {
      const std::string key = absl::StrCat(random() % 2 == 0 ? "a" : "b", random() % 10);
      ++rig.wanted[key];
      rig.queue.Add(key);
      rig.executor.RunFor(absl::Milliseconds(random() % 5));
      const auto in_a =
          static_cast<size_t>(std::distance(rig.running.begin(), rig.running.lower_bound("b")));
      ASSERT_LE(std::max(in_a, rig.running.size() - in_a), limit);
    }
    rig.executor.RunFor(absl::Minutes(10));
    EXPECT_EQ(rig.seen, rig.wanted);
    EXPECT_EQ(rig.queue.depth(), 0);
  }
}

Task<> HoldPermit(FakeExecutor& executor, Semaphore& semaphore, std::vector<int>& order, int id) {
  const Semaphore::Permit permit = co_await semaphore.Acquire();
  order.push_back(id);
  co_await Sleep(executor, absl::Seconds(1));
}

TEST(SemaphoreTest, GrantsInOrderAndSurvivesAbandonedWaiters) {
  FakeExecutor executor;
  Semaphore semaphore(executor, 2);
  std::vector<int> order;
  TaskGroup kept;
  {
    TaskGroup abandoned;
    for (int id = 0; id < 3; ++id) abandoned.Spawn(HoldPermit(executor, semaphore, order, id));
    for (int id = 3; id < 6; ++id) kept.Spawn(HoldPermit(executor, semaphore, order, id));
  }
  executor.RunUntilIdle();
  EXPECT_THAT(order, ElementsAre(0, 1, 3, 4));
  executor.RunFor(absl::Seconds(1));
  EXPECT_THAT(order, ElementsAre(0, 1, 3, 4, 5));
}

Task<> CountWakes(FakeExecutor& executor, Signal& signal, int& wakes) {
  while (true) {
    co_await signal.WaitFor(executor, absl::Seconds(1));
    ++wakes;
  }
}

TEST(SignalTest, ForgetsWaitsThatHaveRunOut) {
  FakeExecutor executor;
  Signal signal;
  int wakes = 0;
  TaskGroup tasks;
  tasks.Spawn(CountWakes(executor, signal, wakes));
  executor.RunFor(absl::Milliseconds(100'500));
  EXPECT_EQ(wakes, 100);
  EXPECT_EQ(signal.size(), 1U);
  signal.Notify();
  executor.RunUntilIdle();
  EXPECT_EQ(wakes, 101);
}

}  // namespace
}  // namespace hawser::host
