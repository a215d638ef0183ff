// Which load balancer is a Service's.
//
// Ours carry the Service's UID in a tag. Upstream's carry a mark that API 3.0 cannot see, so they
// are found by the address in the Service's status. Either way the id is then kept in a condition,
// which the Service's author cannot edit, and which stays when a change of type clears the address.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "absl/status/statusor.h"

#include "plugins/tencent/load_balancers/observe.h"

namespace hawser::tencent::lb {

struct Search {
  std::optional<Balancer> balancer;
  // With none: why none may be created either.
  absl::Status obstacle;
};

// `instance_ids` are those of the cluster's Nodes, or none if they are not known.
absl::StatusOr<Search> FindBalancer(const Cluster& cluster, const sdk::CallContext& context,
                                    const pb::Service& service,
                                    const std::set<std::string>& instance_ids);

// The condition's message: a load balancer's id, or the order that failed. Empty if there is none.
std::string RecordOf(const pb::Service& service);

// These three update the Service, where it differs.
void RecordBalancer(sdk::CallContext& context, const pb::Service& service, const std::string& id,
                    bool adopted);
void RecordFailedOrder(sdk::CallContext& context, const std::string& order);
void EraseRecord(sdk::CallContext& context, const pb::Service& service);

}  // namespace hawser::tencent::lb
