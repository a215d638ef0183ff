// Which Nodes and Pods each group should hold, and with what weights.
#pragma once

#include <map>
#include <set>
#include <string>

#include "absl/status/statusor.h"

#include "hawser/cloud/change_plan.h"
#include "hawser/cloud/shared_cache.h"
#include "plugins/alibaba/load_balancers/observe.h"

namespace hawser::alibaba::lb {

inline constexpr char kReadinessGatePrefix[] = "service.readiness.alibabacloud.com/";

struct GroupBackends {
  std::vector<Server> servers;
  // They stay if they are there, and are not added.
  std::set<Server::Key> tolerated;
  // The list may be incomplete, so nothing is removed or changed.
  bool only_add = false;
};

struct Backends {
  // By GroupSpec::key().
  std::map<std::string, GroupBackends> groups;
  // The addresses of Pods that no network interface has.
  StringSet invalid;
  cloud::Notices notices;
};

using Nodes = google::protobuf::RepeatedPtrField<pb::Node>;

// Pure. Pods come with no id, unless their group goes by address.
Backends SelectBackends(const Spec& spec, const Observed& observed, const pb::Service& service,
                        const Nodes& nodes);

// Finds the Pods' interfaces, and drops the new Nodes whose instances are gone: the cloud would
// refuse their whole batch. It fails if that leaves a group with nobody. `instances` lets the
// Services of one call share that look-up.
absl::Status ResolveBackends(const Cluster& cluster, const sdk::CallContext& context,
                             const Spec& spec, const Observed& observed,
                             cloud::SharedCache<StringSet>& instances, Backends& backends);

// Closes the gates of invalid Pods and, if they are `registered`, opens those of the rest.
void SetReadinessGates(const Spec& spec, const pb::Service& service, const Backends& backends,
                       bool registered, pb::EnsureLoadBalancersResponse& response);

}  // namespace hawser::alibaba::lb
