// What the cloud has for one Service.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"

#include "plugins/alibaba/load_balancers/spec.h"

namespace hawser::alibaba::lb {

struct Server {
  using Key = std::tuple<std::string, std::string, int>;
  [[nodiscard]] Key key() const { return {id, type == "eni" ? ip : "", port}; }

  // "ecs", "eni" or "ip".
  std::string type;
  std::string id;
  std::string ip;
  int port = 0;
  int weight = 0;
  std::string description;
  // It is draining, and will go by itself.
  bool leaving = false;
};

struct Group {
  std::string id;
  std::string name;
  Fields fields;
  // It was made for this Service.
  bool ours = false;
  // By a forwarding rule, or by another load balancer.
  bool used_elsewhere = false;
  // Read only for groups that may hold this Service's backends.
  std::vector<Server> servers;
};

struct Listener {
  // As in ListenerSpec.
  std::string port;
  std::string protocol;
  // Under the names that set them.
  Fields fields;
  // These two are read only if the Service names some. By domain.
  std::map<std::string, Fields> domains;
  StringSet extra_certificates;
};

struct Balancer {
  std::string id;
  Fields fields;
  StringMap tags;
};

struct Observed {
  std::optional<Balancer> balancer;
  std::vector<Listener> listeners;
  std::vector<Group> groups;
  // The security group that stands for the source ranges, and its ingress rules.
  std::string security_group;
  std::vector<Fields> rules;
  // Whether each of the account's certificates is still valid. Read only to give a CLB's port
  // another.
  std::map<std::string, bool> certificates;
  // For a new intranet CLB.
  std::string default_vswitch;
};

// By its id if it is reused, else by its tag, else by its default name, else by its recorded id.
absl::StatusOr<std::optional<Balancer>> FindBalancer(const Cluster& cluster,
                                                     const sdk::CallContext& context,
                                                     const Identity& identity);
absl::StatusOr<std::optional<Balancer>> ReadBalancer(const Cluster& cluster,
                                                     const sdk::CallContext& context,
                                                     const Identity& identity,
                                                     const std::string& id);

// All that Diff() needs. It is pending while the cloud is changing one of the resources.
absl::StatusOr<Observed> Observe(const Cluster& cluster, const sdk::CallContext& context,
                                 const Spec& spec);

// All that DiffRemoval() needs. Unless `had_ranges`, a denial means that there is no security
// group.
absl::StatusOr<Observed> ObserveForRemoval(const Cluster& cluster, const sdk::CallContext& context,
                                           const Identity& identity, bool had_ranges);

// The group that `wanted` stands for, or null.
const Group* FindGroup(const Spec& spec, const Observed& observed, const GroupSpec& wanted);

}  // namespace hawser::alibaba::lb
