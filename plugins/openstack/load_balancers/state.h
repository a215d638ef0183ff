// What the cloud has for one Service, and whose each part is.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "hawser/cloud/compare.h"
#include "plugins/openstack/api/resources.h"
#include "plugins/openstack/load_balancers/spec.h"

namespace hawser::openstack::lb {

// What this Octavia and its provider can do.
struct Features {
  bool timeouts = false;
  bool tags = false;
  bool flavors = false;
  bool source_ranges = false;
  bool zones = false;
  bool http_monitor = false;
  bool http_monitor_on_udp = false;
  bool proxy_v2 = false;

  // For version 2.`minor` of the API.
  static Features Of(int minor, bool ovn);
};

// A load balancer, as one Service stands to it.
struct Balancer {
  Item item;
  // It was made for this Service. Otherwise the Service shares it.
  bool owner = false;
  // This plugin made it, for this very Service.
  bool created_here = false;
  // Its tag names another Service's UID.
  bool created_elsewhere = false;
  // The Service's tag. Under an earlier --cluster-name, the one of that time too.
  cloud::StringSet own_tags;

  static Balancer Of(Item item, const Names& names);

  [[nodiscard]] std::string id() const { return item.id(); }
  [[nodiscard]] std::string status() const { return item["provisioning_status"].Text(); }
  [[nodiscard]] bool Tagged(const Item& part) const;
  [[nodiscard]] bool Owns(const Item& listener) const;
  // The tags of the other Services that use it.
  [[nodiscard]] cloud::StringSet others() const;
};

// A listener, and what hangs on it. The rest is read only for the Service's own.
struct Frontend {
  Item listener;
  std::optional<Item> pool;
  std::vector<Item> members;
  std::optional<Item> monitor;
};

struct Backend {
  std::string node;
  // Empty if the providerID is not OpenStack's.
  std::string server;
  std::string address;
  // It stays where it is, and is added nowhere.
  bool undecided = false;
};

struct GroupState {
  Item group;
  // The ports that have it.
  std::vector<Item> ports;
};

struct FloatingState {
  // On the VIP's port.
  std::optional<Item> attached;
  // If there is none: one to attach...
  std::optional<Item> spare;
  // ...or else where to make one. The network is empty if the cloud has none.
  std::string network_id;
  // To try in turn. Empty leaves the choice to Neutron.
  std::vector<std::string> subnet_ids;
  // Why none can be had.
  absl::Status problem;
};

struct State {
  Features features;
  std::optional<Balancer> balancer;
  std::vector<Frontend> frontends;
  FloatingState floating;
  // There is more than one only if a request arrived twice.
  std::vector<GroupState> groups;

  // The rest is not read for a deletion.
  std::vector<Backend> backends;
  std::string vip_subnet_id;
  // Empty until Octavia has chosen a subnet of the VIP's network.
  std::string member_subnet_id;
  // With manage-security-groups: that subnet's range, and the ports of the backends that lack the
  // group.
  std::string member_range;
  std::vector<Item> backend_ports;
};

bool HasAddress(const Item& port, const std::string& address, const std::string& subnet_id = "");

inline constexpr absl::Duration kShortestPoll = absl::Seconds(1);

// One text for every state, since the host raises an Event for each new one.
absl::Status WaitForOctavia(absl::Duration delay = kShortestPoll);

// OK if the load balancer takes writes. Otherwise pending, or a failure that says what to do.
absl::Status CheckActive(const Balancer& balancer, absl::Time now);

}  // namespace hawser::openstack::lb
