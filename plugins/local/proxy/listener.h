#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "plugins/local/proxy/backend_set.h"
#include "plugins/local/proxy/reactor.h"
#include "plugins/local/proxy/timing.h"

namespace hawser::local {

// One port of one load balancer, with its clients. Destroying it cuts them off.
class Listener {
 public:
  virtual ~Listener() = default;

  // The load balancer has changed, or is new.
  virtual void Configure(uint16_t node_port) = 0;
  virtual void Tick(absl::Time now) = 0;
};

// What a listener works with. All of it outlives the listener.
struct ListenerParts {
  Reactor& reactor;
  const ProxyTiming& timing;
  BackendSet& backends;
};

// `bound` comes from Bind().
absl::StatusOr<std::unique_ptr<Listener>> ListenTcp(const ListenerParts& parts, Fd bound);
std::unique_ptr<Listener> ListenUdp(const ListenerParts& parts, Fd bound);

}  // namespace hawser::local
