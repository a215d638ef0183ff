// The event loop, futures, tasks and observers.
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "hawser/base/backoff.h"
#include "hawser/base/event_loop.h"
#include "hawser/base/future.h"
#include "hawser/base/observers.h"
#include "hawser/base/task.h"
#include "test/support/fake_executor.h"

namespace hawser {
namespace {

using testing::ElementsAre;

TEST(EventLoopTest, RunsByTimeThenByOrderOfPosting) {
  EventLoop loop;
  std::string order;
  const absl::Time soon = loop.Now() + absl::Milliseconds(5);
  loop.PostAt(soon, [&] { order += 'b'; });
  const Executor::TimerId cancelled = loop.PostAt(soon, [&] { order += 'x'; });
  loop.PostAt(soon, [&] { order += 'c'; });
  loop.PostAt(soon, [&] { loop.Stop(); });
  loop.PostAt(absl::InfiniteFuture(), [&] { order += 'y'; });
  loop.PostAt(soon - absl::Hours(1), [&] {
    order += 'a';
    loop.Cancel(cancelled);
  });
  loop.Run();
  EXPECT_EQ(order, "abc");
  EXPECT_GE(loop.Now(), soon);
}

TEST(EventLoopTest, StopsBeforeItRunsAndRunsAgain) {
  EventLoop loop;
  bool ran = false;
  loop.Post([&] {
    ran = true;
    loop.Stop();
  });
  loop.Stop();
  loop.Run();
  EXPECT_FALSE(ran);
  loop.Run();
  EXPECT_TRUE(ran);
}

TEST(EventLoopTest, WakesForOtherThreads) {
  EventLoop loop;
  int count = 0;
  const auto post = [&] {
    for (int i = 0; i < 1000; ++i) {
      loop.Post([&] {
        if (++count == 2000) loop.Stop();
      });
    }
  };
  const std::jthread first(post);
  const std::jthread second(post);
  loop.Run();
  EXPECT_EQ(count, 2000);
}

TEST(EventLoopTest, ACancelledClosureMayPostAsItIsDestroyed) {
  EventLoop loop;
  absl::Cleanup stop = [&] { loop.Post([&] { loop.Stop(); }); };
  bool ran = false;
  loop.Cancel(loop.Post([&ran, stop = std::move(stop)] { ran = true; }));
  loop.Run();
  EXPECT_FALSE(ran);
}

TEST(TimerTest, HoldsOnlyTheLatestClosure) {
  FakeExecutor executor;
  std::string order;
  Timer timer(executor);
  timer.Start(absl::Seconds(1), [&] { order += 'x'; });
  timer.Start(absl::Seconds(2), [&] { order += 'a'; });
  Timer(executor).Start(absl::Seconds(1), [&] { order += 'y'; });
  executor.RunFor(absl::Seconds(2));
  EXPECT_EQ(order, "a");
  EXPECT_FALSE(timer.waiting());
}

TEST(FutureTest, DeliversTheFirstValueWheneverItComes) {
  std::vector<int> got;
  const auto receive = [&](std::unique_ptr<int> value) { got.push_back(*value); };
  Future(std::make_unique<int>(1)).Then(receive);
  const Promise<std::unique_ptr<int>> promise;
  promise.future().Then(receive);
  promise.Set(std::make_unique<int>(2));
  promise.Set(std::make_unique<int>(3));
  EXPECT_THAT(got, ElementsAre(1, 2));
}

TEST(FutureTest, TheReceiverMayDestroyThePromise) {
  std::optional<Promise<std::string>> promise(std::in_place);
  std::string got;
  promise->future().Then([&](const std::string& value) {
    promise.reset();
    got = value;
  });
  promise->Set("value");
  EXPECT_EQ(got, "value");
}

Task<int> After(Executor& executor, int seconds) {
  if (seconds > 0) co_await Sleep(executor, absl::Seconds(seconds));
  co_return seconds;
}

Task<> SumInTurn(Executor& executor, int count, int seconds, int* steps) {
  for (int i = 0; i < count; ++i) {
    *steps += 1 + co_await After(executor, seconds);
    *steps += co_await Future(0);
  }
}

TEST(TaskTest, ALongLoopDoesNotGrowTheStack) {
  for (const int seconds : {0, 1}) {
    FakeExecutor executor;
    TaskGroup tasks;
    const int count = seconds == 0 ? 300'000 : 30'000;
    int steps = 0;
    tasks.Spawn(SumInTurn(executor, count, seconds, &steps));
    executor.RunFor(absl::Seconds(count));
    EXPECT_EQ(steps, count * (1 + seconds));
    EXPECT_TRUE(tasks.empty());
  }
}

Task<> SumAtOnce(Executor& executor, TaskGroup& tasks, int* sum) {
  Future<int> slow = tasks.Start(After(executor, 3));
  Future<int> quick = tasks.Start(After(executor, 2));
  *sum = co_await slow;
  *sum += co_await quick;
}

TEST(TaskTest, StartedTasksOverlap) {
  FakeExecutor executor;
  TaskGroup tasks;
  int sum = 0;
  tasks.Spawn(SumAtOnce(executor, tasks, &sum));
  executor.RunFor(absl::Seconds(3));
  EXPECT_EQ(sum, 5);
}

Task<> WaitAndRecord(Executor& executor, std::string* log) {
  const absl::Cleanup unwound = [log] { *log += "unwound "; };
  *log += "started ";
  co_await After(executor, 1);
  *log += "resumed ";
}

TEST(TaskTest, AnAbandonedTaskUnwindsAndNeverResumes) {
  FakeExecutor executor;
  std::string log;
  {
    const Task<> never_started = WaitAndRecord(executor, &log);
    TaskGroup tasks;
    tasks.Spawn(WaitAndRecord(executor, &log));
    EXPECT_FALSE(tasks.empty());
  }
  executor.RunFor(absl::Seconds(2));
  EXPECT_EQ(log, "started unwound ");
}

TEST(ObserversTest, AHandlerMayChangeTheSubscriptions) {
  Observers<int> observers;
  std::vector<int> seen;
  Subscription first;
  Subscription second;
  Subscription third;
  first = observers.Add([&](int value) {
    first = {};
    second = {};
    third = observers.Add([&](int later) { seen.push_back(later * 100); });
    seen.push_back(value);
  });
  second = observers.Add([&](int value) { seen.push_back(value * 10); });
  observers.Notify(1);
  observers.Notify(2);
  EXPECT_THAT(seen, ElementsAre(1, 200));
}

TEST(BackoffTest, DoublesUpToTheLimit) {
  const Backoff backoff{absl::Seconds(5), absl::Minutes(5)};
  EXPECT_EQ(backoff.After(1), absl::Seconds(5));
  EXPECT_EQ(backoff.After(3), absl::Seconds(20));
  EXPECT_EQ(backoff.After(1'000'000), absl::Minutes(5));
}

}  // namespace
}  // namespace hawser
