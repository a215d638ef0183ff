#include "plugins/local/proxy/proxy.h"

#include <sys/eventfd.h>

#include <cerrno>
#include <utility>

#include "hawser/base/event_loop.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "plugins/local/proxy/backend_set.h"
#include "plugins/local/proxy/listener.h"
#include "plugins/local/proxy/sockets.h"

namespace hawser::local {

// One load balancer's address, and the listeners on it.
class Proxy::Frontend {
 public:
  Frontend(Reactor& reactor, const ProxyTiming& timing)
      : backends_(reactor, timing), parts_{reactor, timing, backends_} {}

  void Configure(const LoadBalancerPtr& balancer) {
    if (balancer == balancer_) return;
    // The address has passed to another Service, which must not inherit the clients.
    if (balancer_ != nullptr && balancer_->uid != balancer->uid) listeners_.clear();
    balancer_ = balancer;
    backends_.Configure(balancer);
    std::map<Key, std::unique_ptr<Listener>> old = std::exchange(listeners_, {});
    for (const Port& port : balancer_->ports) {
      auto kept = old.extract(KeyOf(port));
      if (kept.empty()) continue;
      kept.mapped()->Configure(port.node_port);
      listeners_.insert(std::move(kept));
    }
    OpenMissing();
  }

  void Tick(absl::Time now) {
    backends_.Tick(now);
    for (const auto& [key, listener] : listeners_) listener->Tick(now);
    if (!fault_.ok()) OpenMissing();
  }

  [[nodiscard]] bool Serves(const Port& port) const { return listeners_.contains(KeyOf(port)); }

 private:
  using Key = std::pair<Protocol, uint16_t>;
  static Key KeyOf(const Port& port) { return {port.protocol, port.port}; }

  void OpenMissing() {
    absl::Status fault;
    for (const Port& port : balancer_->ports) {
      if (!Serves(port)) fault.Update(Open(port));
    }
    if (std::exchange(fault_, fault) != fault && !fault.ok()) {
      LogError("A load balancer's port is not served",
               {{"service", balancer_->service}, {"err", fault.message()}});
    }
  }

  absl::Status Open(const Port& port) {
    HAWSER_ASSIGN_OR_RETURN(Fd fd, Bind(port.protocol, {balancer_->address, port.port}));
    std::unique_ptr<Listener> listener;
    if (port.protocol == Protocol::kTcp) {
      HAWSER_ASSIGN_OR_RETURN(listener, ListenTcp(parts_, std::move(fd)));
    } else {
      listener = ListenUdp(parts_, std::move(fd));
    }
    listener->Configure(port.node_port);
    listeners_.emplace(KeyOf(port), std::move(listener));
    return absl::OkStatus();
  }

  LoadBalancerPtr balancer_;
  BackendSet backends_;
  const ListenerParts parts_;
  std::map<Key, std::unique_ptr<Listener>> listeners_;
  absl::Status fault_;
};

absl::StatusOr<std::unique_ptr<Proxy>> Proxy::Start(const ProxyTiming& timing) {
  std::unique_ptr<Proxy> proxy(new Proxy(timing));
  Fd wake(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!wake.valid() || !proxy->reactor_.valid()) {
    return absl::ErrnoToStatus(errno, "cannot start the proxy");
  }
  proxy->wake_fd_ = wake.get();
  proxy->wake_.emplace(proxy->reactor_, std::move(wake), EPOLLIN, [fd = proxy->wake_fd_](uint32_t) {
    eventfd_t count = 0;
    eventfd_read(fd, &count);
  });
  proxy->thread_ =
      std::jthread([self = proxy.get()](const std::stop_token& stop) { self->Run(stop); });
  return proxy;
}

Proxy::Proxy(const ProxyTiming& timing) : timing_(timing) {}

Proxy::~Proxy() {
  thread_.request_stop();
  Wake();
}

void Proxy::Wake() const { eventfd_write(wake_fd_, 1); }

void Proxy::Sync(const State& state) {
  const absl::MutexLock lock(&mutex_);
  auto old = std::exchange(frontends_, {});
  for (const auto& [uid, balancer] : state.load_balancers) {
    frontends_.insert(old.extract(balancer->address));
    std::unique_ptr<Frontend>& frontend = frontends_[balancer->address];
    if (frontend == nullptr) frontend = std::make_unique<Frontend>(reactor_, timing_);
    frontend->Configure(balancer);
  }
  Wake();
}

absl::Status Proxy::CheckPorts(const LoadBalancer& balancer) {
  const absl::MutexLock lock(&mutex_);
  const auto frontend = frontends_.find(balancer.address);
  for (const Port& port : balancer.ports) {
    if (frontend != frontends_.end() && frontend->second->Serves(port)) continue;
    HAWSER_RETURN_IF_ERROR(Bind(port.protocol, {balancer.address, port.port}).status());
  }
  return absl::OkStatus();
}

void Proxy::Run(const std::stop_token& stop) {
  absl::Time next_tick = absl::InfinitePast();
  absl::Duration wait = absl::InfiniteDuration();
  while (!stop.stop_requested()) {
    const std::span<const epoll_event> events = reactor_.Wait(wait);
    const absl::MutexLock lock(&mutex_);
    reactor_.Dispatch(events);
    const absl::Time now = MonotonicNow();
    if (now >= next_tick) {
      for (const auto& [address, frontend] : frontends_) frontend->Tick(now);
      next_tick = now + timing_.tick;
    }
    wait = frontends_.empty() ? absl::InfiniteDuration() : next_tick - now;
  }
}

}  // namespace hawser::local
