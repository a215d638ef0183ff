#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "plugins/local/proxy/reactor.h"
#include "plugins/local/proxy/timing.h"
#include "plugins/local/state.h"

namespace hawser::local {

// Forwards TCP and UDP for all the load balancers, on one thread. Thread-safe.
class Proxy {
 public:
  static absl::StatusOr<std::unique_ptr<Proxy>> Start(const ProxyTiming& timing = {});
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy();

  // Serves exactly these load balancers by the time it returns. A port that cannot be bound is
  // logged, and tried again until it can.
  void Sync(const State& state);

  // Whether each port of `balancer` is served already or could be bound. Changes nothing.
  absl::Status CheckPorts(const LoadBalancer& balancer);

 private:
  class Frontend;

  explicit Proxy(const ProxyTiming& timing);
  void Run(const std::stop_token& stop);
  void Wake() const;

  const ProxyTiming timing_;
  absl::Mutex mutex_;
  Reactor reactor_;  // Guarded by mutex_, but for Wait().
  int wake_fd_ = -1;
  std::optional<Reactor::Watch> wake_;
  std::map<IpAddress, std::unique_ptr<Frontend>> frontends_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace hawser::local
