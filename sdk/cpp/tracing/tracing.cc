#include "hawser/tracing/tracing.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <iterator>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/log.h"
#include "hawser/base/metrics.h"
#include "hawser/base/status.h"
#include "hawser/base/trace.h"
#include "hawser/base/variable.h"
#include "hawser/base/version.h"
#include "hawser/http/client.h"
#include "hawser/tracing/otlp.h"
#include "hawser/tracing/settings.h"

namespace hawser::tracing {
namespace {

constexpr absl::Duration kFlushTime = absl::Milliseconds(500);
constexpr int kExportTries = 3;

// Whoever ends a span only adds it to a queue, or drops it if that is full.
class BatchExporter final : public Exporter {
 public:
  BatchExporter(Settings settings, std::unique_ptr<http::Client> client)
      : settings_(std::move(settings)), client_(std::move(client)), thread_([this] { Run(); }) {
    SetSpanExporter([this](SpanData span) { Add(std::move(span)); },
                    [this](const TraceContext& parent, const TraceContext& span) {
                      return settings_.sampler.Keeps(parent, span);
                    });
  }

  ~BatchExporter() override {
    SetSpanExporter(nullptr, nullptr);
    {
      const std::lock_guard lock(mutex_);
      stop_by_ = MonotonicNow() + kFlushTime;
    }
    wake_.notify_one();
    thread_.join();
  }

 private:
  void Add(SpanData span) {
    const std::lock_guard lock(mutex_);
    if (queue_.size() >= settings_.queue_size) {
      dropped_.Add();
      return;
    }
    queue_.push_back(std::move(span));
    if (queue_.size() == settings_.batch_size) wake_.notify_one();
  }

  void Run() {
    std::unique_lock lock(mutex_);
    while (!stopping() || (!queue_.empty() && MonotonicNow() < stop_by_)) {
      wake_.wait_for(lock, absl::ToChronoNanoseconds(settings_.batch_delay),
                     [this] { return stopping() || queue_.size() >= settings_.batch_size; });
      const auto end =
          queue_.begin() + static_cast<ptrdiff_t>(std::min(queue_.size(), settings_.batch_size));
      const std::vector<SpanData> batch(std::make_move_iterator(queue_.begin()),
                                        std::make_move_iterator(end));
      queue_.erase(queue_.begin(), end);
      lock.unlock();
      if (!batch.empty()) Export(batch);
      lock.lock();
    }
  }

  void Export(const std::vector<SpanData>& batch) {
    const std::string body = EncodeSpans(settings_.resource, batch);
    absl::Status status = Post(body);
    for (int tries = 1; tries < kExportTries && absl::IsUnavailable(status); ++tries) {
      if (!Pause(absl::Seconds(tries))) break;
      status = Post(body);
    }
    if (!status.ok()) dropped_.Add({}, static_cast<double>(batch.size()));
    if (absl::IsCancelled(status) || std::exchange(failing_, !status.ok()) == !status.ok()) return;
    if (status.ok()) {
      LogInfo("Exporting traces again");
    } else {
      LogWarning("Cannot export traces; dropping spans", {{"err", status.message()}});
    }
  }

  // Unavailable if another try may work.
  absl::Status Post(const std::string& body) {
    http::Request request{.method = "POST",
                          .url = settings_.url,
                          .headers = settings_.headers,
                          .body = body,
                          .timeout = settings_.timeout,
                          .max_response_bytes = size_t{64} << 10,
                          .idempotent = true};
    request.headers.emplace_back("Content-Type", "application/x-protobuf");
    request.headers.emplace_back("User-Agent", absl::StrCat("hawser/", Version()));
    const auto out_of_time = [this] {
      const std::lock_guard lock(mutex_);
      return MonotonicNow() >= stop_by_;
    };
    HAWSER_ASSIGN_OR_RETURN(const http::Response response,
                            http::Send(*client_, std::move(request), out_of_time));
    if (response.ok()) return absl::OkStatus();
    const bool passing =
        response.status == 429 || (response.status >= 502 && response.status <= 504);
    return {passing ? absl::StatusCode::kUnavailable : absl::StatusCode::kUnknown,
            absl::StrCat("the collector answered HTTP ", response.status)};
  }

  // False if the exporter is stopping.
  bool Pause(absl::Duration time) {
    std::unique_lock lock(mutex_);
    return !wake_.wait_for(lock, absl::ToChronoNanoseconds(time), [this] { return stopping(); });
  }

  // REQUIRES: mutex_ is held.
  [[nodiscard]] bool stopping() const { return stop_by_ != absl::InfiniteFuture(); }

  const Settings settings_;
  const std::unique_ptr<http::Client> client_;
  const Counter dropped_{"hawser_trace_spans_dropped_total",
                         "Spans lost because the queue was full or the collector failed."};
  bool failing_ = false;  // For the thread alone.
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<SpanData> queue_;                   // Guarded by mutex_.
  absl::Time stop_by_ = absl::InfiniteFuture();  // Guarded by mutex_.
  std::thread thread_;
};

absl::StatusOr<std::unique_ptr<Exporter>> StartExporter(absl::string_view program) {
  HAWSER_ASSIGN_OR_RETURN(std::optional<Settings> settings,
                          ReadSettings(program, EnvironmentVariable));
  if (!settings.has_value()) return nullptr;
  for (const std::string& warning : settings->warnings) LogWarning(warning);
  HAWSER_ASSIGN_OR_RETURN(std::unique_ptr<http::Client> client,
                          http::Client::Create({.tls = settings->tls, .max_connections = 1}));
  LogInfo("Exporting traces over OTLP/HTTP");
  return std::make_unique<BatchExporter>(*std::move(settings), std::move(client));
}

}  // namespace

std::unique_ptr<Exporter> Start(absl::string_view program) {
  absl::StatusOr<std::unique_ptr<Exporter>> exporter = StartExporter(program);
  if (exporter.ok()) return *std::move(exporter);
  LogError("Tracing is off", {{"err", exporter.status().message()}});
  return nullptr;
}

}  // namespace hawser::tracing
