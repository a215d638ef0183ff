#include "host/kube/events/event_sink.h"

#include <optional>
#include <utility>

#include "hawser/base/log.h"
#include "host/kube/client/errors.h"

namespace hawser::kube {
namespace {

constexpr int kMaxTries = 12;
constexpr absl::Duration kRetryPeriod = absl::Seconds(10);
constexpr absl::Duration kHoldCheckPeriod = absl::Milliseconds(50);

// Whether the server gave no verdict on the Event itself.
bool WorthRetrying(const absl::Status& error) {
  if (error.ok() || absl::IsInvalidArgument(error) || IsDeniedByRbac(error)) return false;
  const int code = HttpCode(error);
  return code == 0 || code == 429 || code >= 502;
}

}  // namespace

class EventSink::Recorder final : public EventRecorder {
 public:
  Recorder(EventSink& sink, RestClient& client, absl::string_view component)
      : sink_(sink), client_(client), component_(component) {}

  void Record(const ObjectRef& object, EventType type, absl::string_view reason,
              absl::string_view message) override {
    sink_.Enqueue(*this, object, type, reason, FitEventMessage(message));
  }

  [[nodiscard]] RestClient& client() const { return client_; }
  [[nodiscard]] const std::string& component() const { return component_; }

 private:
  EventSink& sink_;
  RestClient& client_;
  std::string component_;
};

EventSink::EventSink(Executor& executor, std::function<bool()> busy)
    : executor_(executor), busy_(std::move(busy)), pump_(executor) {}
EventSink::~EventSink() = default;

EventRecorder& EventSink::AddRecorder(RestClient& client, absl::string_view component) {
  return *recorders_.emplace_back(std::make_unique<Recorder>(*this, client, component));
}

Future<Done> EventSink::Flush(absl::Duration limit) {
  if (queue_.empty() && in_flight_.empty()) return Future<Done>(Done{});
  const Promise<Done> flushed = flushes_.emplace_back();
  executor_.PostAt(executor_.Now() + limit, [flushed] { flushed.Set({}); });
  return flushed.future();
}

void EventSink::Enqueue(const Recorder& recorder, const ObjectRef& object, EventType type,
                        absl::string_view reason, absl::string_view message) {
  const absl::Time wall = executor_.WallNow();
  const std::optional<Correlator::Verdict> verdict = correlator_.Observe(
      recorder.component(), object, type, reason, message, executor_.Now(), wall);
  if (!verdict) return;
  if (queue_.size() >= kMaxQueued || queued_bytes_ >= kMaxQueuedBytes) {
    return ReportLoss("the queue is full");
  }
  queue_.push_back({&recorder, PendingEvent(object, type, reason, message, *verdict, wall),
                    executor_.Now() + kLongestHold});
  queued_bytes_ += queue_.back().event.text_size();
  if (!pump_.waiting()) pump_.Start(absl::ZeroDuration(), [this] { Pump(); });
}

bool EventSink::Holding() const {
  return !queue_.empty() && flushes_.empty() && executor_.Now() < queue_.front().due &&
         queue_.size() < kMaxQueued / 2 && queued_bytes_ < kMaxQueuedBytes / 2 && busy_();
}

void EventSink::Pump() {
  if (Holding()) return pump_.Start(kHoldCheckPeriod, [this] { Pump(); });
  // Two writes of one Event must not overtake each other.
  while (!queue_.empty() && in_flight_.size() < kMaxInFlight &&
         in_flight_.insert(queue_.front().event.stamp()).second) {
    queued_bytes_ -= queue_.front().event.text_size();
    Queued next = std::move(queue_.front());
    queue_.pop_front();
    tasks_.Spawn(Deliver(std::move(next)));
  }
  if (!in_flight_.empty() || !queue_.empty()) return;
  // Last, since whoever waits may destroy the sink.
  for (const Promise<Done>& flushed : std::exchange(flushes_, {})) flushed.Set({});
}

Task<> EventSink::Deliver(Queued queued) {
  absl::Status written = co_await Write(queued);
  for (int tries = 1; tries < kMaxTries && WorthRetrying(written); ++tries) {
    co_await Sleep(executor_, kRetryPeriod);
    written = co_await Write(queued);
  }
  if (!written.ok() && !IsDeniedByRbac(written)) ReportLoss(written.message());
  in_flight_.erase(queued.event.stamp());
  if (!pump_.waiting()) pump_.Start(absl::ZeroDuration(), [this] { Pump(); });
}

Task<absl::Status> EventSink::Write(const Queued& queued) {
  RestClient& client = queued.recorder->client();
  if (queued.event.repeat()) {
    const auto patched = co_await client.Do(queued.event.PatchRequest());
    if (!absl::IsNotFound(patched.status())) co_return patched.status();
  }
  const auto created = co_await client.Do(queued.event.CreateRequest(queued.recorder->component()));
  // It exists if an earlier try took effect and its reply was lost.
  co_return absl::IsAlreadyExists(created.status()) ? absl::OkStatus() : created.status();
}

void EventSink::ReportLoss(absl::string_view why) {
  if (executor_.Now() - last_report_ < absl::Minutes(1)) return;
  last_report_ = executor_.Now();
  LogWarning("Dropping an Event; others within a minute are not logged", {{"err", why}});
}

}  // namespace hawser::kube
