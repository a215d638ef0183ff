#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/time/time.h"

#include "plugins/local/proxy/reactor.h"
#include "plugins/local/proxy/sockets.h"
#include "plugins/local/proxy/timing.h"

namespace hawser::local {

enum class Health : uint8_t { kUnknown, kHealthy, kUnhealthy };

// Asks one Node's kube-proxy, again and again, whether the Node has endpoints of a Service.
class HealthCheck {
 public:
  HealthCheck(Reactor& reactor, const ProxyTiming& timing, const Endpoint& target)
      : reactor_(reactor), timing_(timing), target_(target) {}

  [[nodiscard]] Health health() const { return health_; }
  // Starts a probe that is due, or fails one that is overdue.
  void Tick(absl::Time now);

 private:
  void OnReady();
  void Conclude();

  Reactor& reactor_;
  const ProxyTiming& timing_;
  const Endpoint target_;
  Health health_ = Health::kUnknown;
  absl::Time due_ = absl::InfinitePast();
  bool asked_ = false;
  std::string reply_;
  std::optional<Reactor::Watch> probe_;
};

}  // namespace hawser::local
