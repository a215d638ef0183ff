#include "host/work/work_queue.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "hawser/base/metrics.h"

namespace hawser::host {
namespace {

struct QueueMetrics {
  Gauge depth{"workqueue_depth", "Keys that wait to be reconciled.", {"name"}};
  Gauge unfinished{"workqueue_unfinished_work_seconds",
                   "Time spent so far by the reconciles that are running.",
                   {"name"}};
  Gauge longest{"workqueue_longest_running_processor_seconds",
                "Time spent so far by the oldest reconcile that is running.",
                {"name"}};
  Counter adds{"workqueue_adds_total", "Keys queued.", {"name"}};
  Counter retries{"workqueue_retries_total", "Reconciles that failed.", {"name"}};
  Histogram waited{"workqueue_queue_duration_seconds",
                   "Time that a key waited in the queue.",
                   ExponentialBuckets(1e-8, 10, 10),
                   {"name"}};
  Histogram worked{"workqueue_work_duration_seconds",
                   "Time that a reconcile took.",
                   ExponentialBuckets(1e-8, 10, 10),
                   {"name"}};
};

const QueueMetrics& Metrics() {
  static const QueueMetrics metrics;
  return metrics;
}

}  // namespace

WorkQueue::WorkQueue(Executor& executor, Options options)
    : executor_(executor), options_(std::move(options)), dispatch_(executor), publish_(executor) {
  Metrics().depth.Set({name()}, 0);
  Metrics().adds.Add({name()}, 0);
  Metrics().retries.Add({name()}, 0);
  PublishRunningTimes();
}

WorkQueue::~WorkQueue() {
  for (const auto& [key, entry] : entries_) executor_.Cancel(entry.timer);
}

void WorkQueue::Add(const std::string& key) {
  const auto item = entries_.try_emplace(key).first;
  Entry& entry = item->second;
  if (entry.running) entry.again = true;
  if (entry.running || entry.queued) return;
  if (entry.timer != 0) executor_.Cancel(std::exchange(entry.timer, 0));
  entry.queued = true;
  entry.since = executor_.Now();
  const Lane lane = options_.lane_of(key);
  LaneState& state = lanes_[lane.name];
  state.limit = lane.limit;
  state.ready.push_back(item);
  ++depth_;
  Metrics().adds.Add({name()});
  DispatchSoon();
}

void WorkQueue::RetryFailed() {
  for (auto& [key, entry] : entries_) {
    if (std::exchange(entry.failures, 0) > 0) Add(key);
  }
}

void WorkQueue::DispatchSoon() {
  if (!dispatch_.waiting()) dispatch_.Start(absl::ZeroDuration(), [this] { Dispatch(); });
}

void WorkQueue::Dispatch() {
  for (auto& [lane_name, lane] : lanes_) {
    const size_t free = lane.limit - std::min(lane.limit, lane.running);
    if (free < std::min({options_.wave, lane.limit, lane.ready.size()})) continue;
    for (size_t starts = std::min(free, lane.ready.size()); starts > 0; --starts) {
      const auto item = lane.ready.front();
      lane.ready.pop_front();
      tasks_.Spawn(Run(item, lane));
    }
  }
  Metrics().depth.Set({name()}, static_cast<double>(depth_));
  if (!publish_.waiting()) PublishRunningTimes();
}

Task<> WorkQueue::Run(Entries::iterator item, LaneState& lane) {
  Entry& entry = item->second;
  Metrics().waited.Observe({name()}, absl::ToDoubleSeconds(executor_.Now() - entry.since));
  --depth_;
  ++lane.running;
  entry.queued = false;
  entry.running = true;
  entry.since = executor_.Now();

  Next next = co_await options_.reconcile(item->first);

  Metrics().worked.Observe({name()}, absl::ToDoubleSeconds(executor_.Now() - entry.since));
  --lane.running;
  entry.running = false;
  if (!lane.ready.empty()) DispatchSoon();
  entry.failures = next.failed ? entry.failures + 1 : 0;
  if (next.failed) {
    Metrics().retries.Add({name()});
    next.delay = std::max(next.delay, options_.backoff.After(entry.failures));
  }
  if (std::exchange(entry.again, false)) {
    Add(item->first);
  } else if (next.delay == absl::InfiniteDuration()) {
    entries_.erase(item);
  } else {
    entry.timer =
        executor_.PostAt(executor_.Now() + next.delay, [this, item] { Add(item->first); });
  }
}

void WorkQueue::PublishRunningTimes() {
  absl::Duration total;
  absl::Duration longest;
  bool busy = false;
  for (const auto& [key, entry] : entries_) {
    if (!entry.running) continue;
    busy = true;
    total += executor_.Now() - entry.since;
    longest = std::max(longest, executor_.Now() - entry.since);
  }
  Metrics().unfinished.Set({name()}, absl::ToDoubleSeconds(total));
  Metrics().longest.Set({name()}, absl::ToDoubleSeconds(longest));
  if (busy) publish_.Start(absl::Seconds(1), [this] { PublishRunningTimes(); });
}

}  // namespace hawser::host
