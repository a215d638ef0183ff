// What the provider has made: its cloud, so to speak.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/base/ip.h"

namespace hawser::local {

enum class Protocol : uint8_t { kTcp, kUdp };

absl::string_view ProtocolName(Protocol protocol);

struct Port {
  Protocol protocol = Protocol::kTcp;
  uint16_t port = 0;
  uint16_t node_port = 0;
  auto operator<=>(const Port&) const = default;
};

struct Backend {
  std::string node;
  IpAddress address;
  auto operator<=>(const Backend&) const = default;
};

// A sorted, immutable list, which copies share: most load balancers have all the Nodes.
class Backends {
 public:
  Backends() : Backends(std::vector<Backend>()) {}
  explicit Backends(std::vector<Backend> list);

  [[nodiscard]] const std::vector<Backend>& list() const { return *list_; }
  bool operator==(const Backends& other) const {
    return list_ == other.list_ || *list_ == *other.list_;
  }

 private:
  std::shared_ptr<const std::vector<Backend>> list_;
};

struct LoadBalancer {
  std::string uid;
  std::string service;  // "NAMESPACE/NAME".
  IpAddress address;
  std::vector<Port> ports;
  Backends backends;
  std::vector<Cidr> source_ranges;      // Empty allows all.
  int affinity_seconds = 0;             // Zero is off.
  uint16_t health_check_node_port = 0;  // Zero is off.

  [[nodiscard]] bool Allows(const IpAddress& client) const;
  bool operator==(const LoadBalancer&) const = default;
};

// Load balancers are immutable and shared, so a State is cheap to copy and to compare: one that
// changes gets a new pointer.
using LoadBalancerPtr = std::shared_ptr<const LoadBalancer>;

struct State {
  std::map<std::string, LoadBalancerPtr> load_balancers;  // By UID.
  std::map<Cidr, std::string> routes;                     // The Node for each destination.
  bool operator==(const State&) const = default;
};

// Reads the state file's JSON. The error says where the fault is.
absl::StatusOr<State> DecodeState(absl::string_view text);

// Writes it, one entry a line. A long list of backends is written once, and then referred to.
std::string EncodeState(const State& state);

}  // namespace hawser::local
