#include "plugins/local/proxy/backend_set.h"

#include <algorithm>
#include <string>
#include <utility>

#include "hawser/base/event_loop.h"

namespace hawser::local {
namespace {

// Further clients are placed by their hash alone.
constexpr size_t kMaxAffinityEntries = 100'000;

}  // namespace

void BackendSet::Configure(LoadBalancerPtr balancer) {
  const uint16_t port = balancer->health_check_node_port;
  if (balancer_ != nullptr && balancer_->health_check_node_port != port) checks_.clear();
  balancer_ = std::move(balancer);
  if (balancer_->affinity_seconds == 0) affinity_.clear();
  if (port == 0) return;
  std::set<IpAddress> addresses;
  for (const Backend& backend : balancer_->backends.list()) {
    addresses.insert(backend.address);
    checks_.try_emplace(backend.address, reactor_, timing_, Endpoint{backend.address, port});
  }
  std::erase_if(checks_, [&](const auto& entry) { return !addresses.contains(entry.first); });
  Tick(MonotonicNow());
}

void BackendSet::Tick(absl::Time now) {
  for (auto& [address, check] : checks_) check.Tick(now);
  std::erase_if(affinity_, [&](const auto& entry) { return entry.second.expiry < now; });
}

std::optional<IpAddress> BackendSet::Pick(const IpAddress& client, uint16_t node_port,
                                          std::set<IpAddress>& tried) {
  // A Node that has the load balancer's own address must not be sent back into the proxy.
  const auto& ports = balancer_->ports;
  if (std::any_of(ports.begin(), ports.end(), [&](Port port) { return port.port == node_port; })) {
    tried.insert(balancer_->address);
  }
  const std::optional<IpAddress> choice = Choose(client, tried);
  if (!choice.has_value()) return std::nullopt;
  tried.insert(*choice);
  if (balancer_->affinity_seconds > 0 &&
      (affinity_.size() < kMaxAffinityEntries || affinity_.contains(client))) {
    affinity_[client] = {*choice, MonotonicNow() + absl::Seconds(balancer_->affinity_seconds)};
  }
  return choice;
}

std::optional<IpAddress> BackendSet::Choose(const IpAddress& client,
                                            const std::set<IpAddress>& tried) {
  if (const auto known = affinity_.find(client); known != affinity_.end()) {
    const IpAddress& backend = known->second.backend;
    if (!tried.contains(backend) && Usable(backend)) return backend;
  }
  // The hash makes replicas, and a restarted process, choose alike.
  const size_t start = balancer_->affinity_seconds > 0
                           ? std::hash<std::string>()(std::string(client.bytes())) % (1U << 31U)
                           : next_;
  const std::vector<Backend>& backends = balancer_->backends.list();
  for (const Health wanted : {Health::kHealthy, Health::kUnknown}) {
    for (size_t step = 0; step < backends.size(); ++step) {
      const size_t index = (start + step) % backends.size();
      const IpAddress& address = backends[index].address;
      if (tried.contains(address) || HealthOf(address) != wanted) continue;
      next_ = index + 1;
      return address;
    }
  }
  return std::nullopt;
}

bool BackendSet::Usable(const IpAddress& address) const {
  const std::vector<Backend>& backends = balancer_->backends.list();
  return HealthOf(address) != Health::kUnhealthy &&
         std::any_of(backends.begin(), backends.end(),
                     [&](const Backend& backend) { return backend.address == address; });
}

Health BackendSet::HealthOf(const IpAddress& address) const {
  const auto check = checks_.find(address);
  return check == checks_.end() ? Health::kHealthy : check->second.health();
}

}  // namespace hawser::local
