// From what is wanted and what is there, to the writes. Nothing here touches the cloud.
#pragma once

#include <string>

#include "absl/status/statusor.h"

#include "plugins/alibaba/load_balancers/backends.h"
#include "plugins/alibaba/load_balancers/observe.h"
#include "plugins/alibaba/load_balancers/plan.h"

namespace hawser::alibaba::lb {

struct Facts {
  const Config& config;
  const pb::Service& service;
  const Spec& spec;
  const Observed& observed;
  const Backends& backends;
  // "NAMESPACE/NAME" of each Service that has a load balancer.
  const StringSet& live_services;
  size_t servers_per_call = 40;
  // For CreateLoadBalancer.
  std::string client_token;
};

// An error means that nothing may be written.
absl::StatusOr<Plan> Diff(const Facts& facts);

// Deletes or preserves a load balancer that is the Service's own; from a reused one, it removes
// what the Service put there.
Plan DiffRemoval(const Identity& identity, const Observed& observed, size_t servers_per_call);

// The parts of those two.

// The entries of `wanted` whose meaning differs from that of `actual`'s.
Fields Changed(const Fields& wanted, const Fields& actual);

// `wanted` without the settings of features that will be off. The cloud may not keep those, and
// each sync would then send them again.
Fields WithoutDormant(Fields wanted, const Fields& actual);

// A write to the load balancer, with its id.
Write ToBalancer(const Identity& identity, std::string action, Fields parameters = {});
void Untag(const Identity& identity, const std::string& id, bool group, const StringSet& keys,
           Plan& plan);
absl::Status DiffBalancer(const Facts& facts, Plan& plan);
void DiffSecurityGroups(const Facts& facts, Plan& plan);

void DiffGroups(const Facts& facts, Plan& plan);
// Deletes the Service's groups that are not in `keep`, or takes its backends out of those that
// must stay. The groups in `in_use` have a listener.
void RetireGroups(const Identity& identity, const Observed& observed, const StringSet& keep,
                  const StringSet& in_use, size_t servers_per_call, Plan& plan);

// Returns the ids of the groups that listeners which it leaves alone forward to.
absl::StatusOr<StringSet> DiffListeners(const Facts& facts, Plan& plan);
void DeleteListeners(const Identity& identity, std::vector<const Listener*> listeners, Plan& plan);

}  // namespace hawser::alibaba::lb
