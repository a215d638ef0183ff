// What a Service asks for.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#include "hawser/cloud/annotations.h"

namespace hawser::tencent::lb {

// Names in Annotations().
inline constexpr const char* kAdoptedId = "adopted-id";
inline constexpr const char* kFollowEndpoints = "udp-follow-endpoints";
inline constexpr const char* kTkeExisting = "service.kubernetes.io/tke-existed-lbid";
inline constexpr const char* kTkeOwned = "service.kubernetes.io/loadbalance-id";

const cloud::AnnotationTable& Annotations();

// Without the spaces around it. Empty if absent.
std::string AnnotationOf(const pb::Service& service, const char* name);

// What tells a load balancer's listeners apart.
struct Port {
  // "TCP" or "UDP".
  std::string protocol;
  int number = 0;

  [[nodiscard]] std::string ToString() const { return absl::StrCat(protocol, ":", number); }
  auto operator<=>(const Port&) const = default;
};

struct PortSpec {
  int node_port = 0;
  // If set, only these Nodes are targets.
  std::optional<std::set<std::string>> nodes;
};

struct Spec {
  std::string name;
  bool classic = false;
  bool internal = false;
  std::string subnet_id;
  std::map<Port, PortSpec> ports;
  // Zero unless the traffic policy is Local.
  int health_check_port = 0;
  // Zero for no affinity.
  int session_seconds = 0;
  // It has a UDP port whose targets depend on the endpoints, and no annotation has asked for those.
  bool needs_endpoints = false;
};

// Where the Service's load balancer comes from.
enum class Origin { kNone, kCreated, kAdopted };

// What only creation reads is checked only for Origin::kNone. What upstream put up with is only a
// Warning for Origin::kAdopted. Warnings go to `context`.
absl::StatusOr<Spec> ParseSpec(sdk::CallContext& context, const pb::Service& service,
                               Origin origin);

}  // namespace hawser::tencent::lb
