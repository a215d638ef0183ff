// What the cloud holds for one Service.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "plugins/gcp/load_balancers/backends.h"
#include "plugins/gcp/load_balancers/names.h"

namespace hawser::gcp::lb {

// The state to reach.
struct Goal {
  // Whether nothing of this kind may stay.
  [[nodiscard]] bool Removes(Kind kind) const {
    return kinds.contains(kind) && (!spec.has_value() || spec->kind != kind);
  }

  const Cluster& cluster;
  Names names;
  // The kinds to look at: the wanted one, and any that is to go.
  std::set<Kind> kinds;
  // Unset for a Service that is to have no load balancer.
  std::optional<Spec> spec;
  // These two are for a spec.
  const Backends* backends = nullptr;
  HomeSubnet home;

  // Leave alone what Services share.
  bool own_only = false;
  // Change nothing but which instances get the traffic.
  bool members_only = false;
  // False once the cloud has refused a change in place.
  bool in_place = true;
};

struct Observed {
  JsonView operator[](const Link& link) const;
  // The address, of any name, that reserves `ip`.
  [[nodiscard]] JsonView Reservation(const std::string& ip) const;

  // By Link::Key(). One that was only listed has only its name and its references.
  std::map<std::string, Json> resources;
  std::vector<Json> reservations;
  // The instance groups that exist, and the names of their members by the group's key.
  std::vector<Link> groups;
  std::map<std::string, StringSet> members;
  // The region's subnets, where an internal address is about to be chosen and they may be listed.
  std::optional<std::vector<Json>> subnets;
  // For the key of a shared resource that this Service does not need: the keys of its users.
  std::map<std::string, StringSet> users;
  // False if a listing was denied. The predecessor did without those permissions.
  bool users_known = true;
};

absl::StatusOr<Observed> Observe(const sdk::CallContext& context, const Goal& goal);

}  // namespace hawser::gcp::lb
