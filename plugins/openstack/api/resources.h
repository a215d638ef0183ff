// The collections of OpenStack's APIs, which all have one shape.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

#include "hawser/cloud/json.h"
#include "hawser/http/url.h"

namespace hawser::openstack {

using cloud::Json;
using cloud::JsonView;

enum class Api : uint8_t { kNova, kNeutron, kOctavia, kBarbican, kCinder };

struct Resource {
  Api api = Api::kNova;
  // Escaped, below the API's version.
  std::string path;
  // The name that wraps one of them in a body. With an "s", it wraps a list.
  std::string name;
};

inline Resource Servers() { return {Api::kNova, "servers", "server"}; }
inline Resource ServerDetails() { return {Api::kNova, "servers/detail", "server"}; }
inline Resource Flavors() { return {Api::kNova, "flavors", "flavor"}; }
inline Resource Volumes() { return {Api::kCinder, "volumes", "volume"}; }

inline Resource Networks() { return {Api::kNeutron, "networks", "network"}; }
inline Resource Subnets() { return {Api::kNeutron, "subnets", "subnet"}; }
inline Resource Ports() { return {Api::kNeutron, "ports", "port"}; }
inline Resource PortTags(absl::string_view port) {
  return {Api::kNeutron, "ports/" + http::EscapeSegment(port) + "/tags", "tag"};
}
inline Resource Routers() { return {Api::kNeutron, "routers", "router"}; }
inline Resource FloatingIps() { return {Api::kNeutron, "floatingips", "floatingip"}; }
inline Resource Groups() { return {Api::kNeutron, "security-groups", "security_group"}; }
inline Resource Rules() { return {Api::kNeutron, "security-group-rules", "security_group_rule"}; }

inline Resource Balancers() { return {Api::kOctavia, "lbaas/loadbalancers", "loadbalancer"}; }
inline Resource Listeners() { return {Api::kOctavia, "lbaas/listeners", "listener"}; }
inline Resource Pools() { return {Api::kOctavia, "lbaas/pools", "pool"}; }
inline Resource Members(absl::string_view pool) {
  return {Api::kOctavia, "lbaas/pools/" + http::EscapeSegment(pool) + "/members", "member"};
}
inline Resource Monitors() { return {Api::kOctavia, "lbaas/healthmonitors", "healthmonitor"}; }

// One resource, as the cloud shows it. A view of a field lasts as long as the item.
struct Item {
  Json json;

  JsonView operator[](absl::string_view field) const { return JsonView(json)[field]; }
  [[nodiscard]] std::string id() const { return (*this)["id"].Text(); }
  [[nodiscard]] std::string name() const { return (*this)["name"].Text(); }
};

}  // namespace hawser::openstack
