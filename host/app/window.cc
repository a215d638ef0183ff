#include "host/app/window.h"

#include <chrono>
#include <future>
#include <utility>

#include "absl/strings/str_cat.h"

namespace hawser::host {
namespace {

constexpr absl::Duration kStuckAfter = absl::Minutes(1);
constexpr std::chrono::seconds kLongestAsk{4};

}  // namespace

Window::Window(Executor& executor, Views views)
    : executor_(executor), views_(std::move(views)), sampling_(executor) {
  for (SocketPlugin* plugin : views_.plugins) {
    subscriptions_.push_back(plugin->OnChange([this] { Sample(); }));
  }
  Sample();
}

void Window::Sample() {
  absl::Status plugins;
  for (const SocketPlugin* plugin : views_.plugins) plugins.Update(plugin->link());
  const absl::Status caches = views_.caches();
  sampling_.Start(absl::Milliseconds(caches.ok() ? 1000 : 50), [this] { Sample(); });
  const absl::MutexLock lock(&mutex_);
  sampled_at_ = executor_.Now();
  plugins_ = plugins;
  caches_ = caches;
}

absl::Status Window::CheckBeat() const {
  const absl::MutexLock lock(&mutex_);
  const absl::Duration silence = executor_.Now() - sampled_at_;
  if (silence < kStuckAfter) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("the controllers' thread has been stuck for ", absl::FormatDuration(silence)));
}

Task<std::vector<serving::PluginMetrics>> Window::GatherMetrics() {
  std::vector<std::pair<std::string, Future<absl::StatusOr<pb::GetMetricsResponse>>>> calls;
  for (SocketPlugin* plugin : views_.plugins) {
    if (plugin->capabilities().metrics()) calls.emplace_back(plugin->name(), plugin->GetMetrics());
  }
  std::vector<serving::PluginMetrics> metrics;
  for (auto& call : calls) {
    absl::StatusOr<pb::GetMetricsResponse> response = co_await call.second;
    if (response.ok()) metrics.push_back({call.first, std::move(*response->mutable_text())});
  }
  co_return metrics;
}

template <typename T, typename Start>
absl::StatusOr<T> Window::AskExecutor(Start start) {
  const auto answer = std::make_shared<std::promise<T>>();
  std::future<T> future = answer->get_future();
  executor_.Post([answer, start] {
    start().Then([answer](T value) { answer->set_value(std::move(value)); });
  });
  if (future.wait_for(kLongestAsk) == std::future_status::ready) return future.get();
  return absl::UnavailableError("the controllers' thread is busy");
}

serving::Sources Window::Sources() {
  serving::Sources sources;
  if (views_.elector != nullptr) {
    sources.liveness.push_back({"leaderElection", [this] { return views_.elector->Check(); }});
  }
  sources.liveness.push_back({"controllers", [this] { return CheckBeat(); }});
  sources.readiness.push_back({"plugins", [this] {
                                 const absl::MutexLock lock(&mutex_);
                                 return plugins_;
                               }});
  sources.readiness.push_back({"caches", [this] {
                                 const absl::MutexLock lock(&mutex_);
                                 return caches_;
                               }});
  sources.status = [this] {
    return AskExecutor<nlohmann::json>([this] { return Future<nlohmann::json>(views_.status()); });
  };
  sources.plugin_metrics = [this] {
    using Metrics = std::vector<serving::PluginMetrics>;
    return AskExecutor<Metrics>([this] { return tasks_.Start(GatherMetrics()); })
        .value_or(Metrics());
  };
  return sources;
}

}  // namespace hawser::host
