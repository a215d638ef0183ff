#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

#include "hawser/base/task.h"
#include "host/election/elector.h"
#include "host/kube/model/store.h"
#include "host/serving/sources.h"
#include "host/transport/socket_plugin.h"

namespace hawser::host {

// Shows the state that lives on the executor's thread to the threads of the HTTPS endpoint.
//
// Liveness is about this process alone: a restart cures no plugin, cloud or API server. Readiness
// covers the plugins and the caches, but not the cloud.
class Window {
 public:
  struct Views {
    std::vector<SocketPlugin*> plugins;
    const election::Elector* elector = nullptr;  // Null without leader election.
    // These two are called on the executor's thread.
    std::function<absl::Status()> caches;
    std::function<nlohmann::json()> status;
  };

  // For the executor's thread.
  Window(Executor& executor, Views views);

  // Its callbacks are safe on any thread, while this object lives.
  serving::Sources Sources();

 private:
  void Sample();
  absl::Status CheckBeat() const;
  Task<std::vector<serving::PluginMetrics>> GatherMetrics();
  // Runs `start` on the executor, and waits a bounded time for the future that it returns.
  template <typename T, typename Start>
  absl::StatusOr<T> AskExecutor(Start start);

  Executor& executor_;
  const Views views_;

  mutable absl::Mutex mutex_;
  absl::Time sampled_at_ ABSL_GUARDED_BY(mutex_);
  absl::Status plugins_ ABSL_GUARDED_BY(mutex_);
  absl::Status caches_ ABSL_GUARDED_BY(mutex_);

  Timer sampling_;
  std::vector<Subscription> subscriptions_;
  TaskGroup tasks_;
};

}  // namespace hawser::host
