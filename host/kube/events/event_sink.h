#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "hawser/base/future.h"
#include "hawser/base/task.h"
#include "host/kube/client/rest_client.h"
#include "host/kube/events/correlator.h"
#include "host/kube/events/event.h"
#include "host/kube/model/api.h"

namespace hawser::kube {

// Writes Events in the background. For the executor's thread only. Destroying it drops what is
// left.
class EventSink {
 public:
  // An Event that finds the queue at either limit is dropped.
  static constexpr size_t kMaxQueued = 10'000;
  static constexpr size_t kMaxQueuedBytes = size_t{2} << 20;
  static constexpr size_t kMaxInFlight = 8;
  static constexpr absl::Duration kLongestHold = absl::Seconds(10);

  // While `busy` says that real work is being written, Events are held back: for kLongestHold at
  // most, or until the queue is half full.
  explicit EventSink(Executor& executor, std::function<bool()> busy = [] { return false; });
  EventSink(const EventSink&) = delete;
  EventSink& operator=(const EventSink&) = delete;
  ~EventSink();

  // The recorder lives as long as the sink, which `client` must outlive.
  EventRecorder& AddRecorder(RestClient& client, absl::string_view component);

  // Ready once nothing is left to write, or after `limit`.
  Future<Done> Flush(absl::Duration limit);

 private:
  class Recorder;
  struct Queued {
    const Recorder* recorder;
    PendingEvent event;
    absl::Time due;
  };

  void Enqueue(const Recorder& recorder, const ObjectRef& object, EventType type,
               absl::string_view reason, absl::string_view message);
  [[nodiscard]] bool Holding() const;
  void Pump();
  Task<> Deliver(Queued queued);
  static Task<absl::Status> Write(const Queued& queued);
  void ReportLoss(absl::string_view why);

  Executor& executor_;
  std::function<bool()> busy_;
  std::vector<std::unique_ptr<Recorder>> recorders_;
  Correlator correlator_;
  std::deque<Queued> queue_;
  size_t queued_bytes_ = 0;
  absl::flat_hash_set<int64_t> in_flight_;  // By stamp.
  std::vector<Promise<Done>> flushes_;
  absl::Time last_report_ = absl::InfinitePast();
  Timer pump_;
  TaskGroup tasks_;
};

}  // namespace hawser::kube
