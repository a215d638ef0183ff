#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#include "hawser/server/call_context.h"
#include "plugins/aws/api/cluster.h"
#include "plugins/aws/load_balancers/api/types.h"

namespace hawser::aws::lb {

// The EC2 calls that load balancers need, within the cluster's VPC. Thread-safe.
class Ec2Api {
 public:
  using Context = sdk::CallContext;

  // `cluster` must outlive it.
  explicit Ec2Api(const Cluster& cluster) : cluster_(cluster) {}

  [[nodiscard]] bool IsOwned(const StringMap& tags) const { return cluster_.tags.Owned(tags); }

  absl::StatusOr<std::vector<Subnet>> Subnets(const Context& context) const;
  absl::StatusOr<std::vector<RouteTable>> RouteTables(const Context& context) const;
  // The zones that are not plain availability zones.
  absl::StatusOr<StringSet> SpecialZones(const Context& context) const;
  // An id that EC2 does not know is left out.
  absl::StatusOr<Machines> MachinesById(const Context& context, const StringSet& ids) const;
  absl::StatusOr<std::vector<Interface>> InterfacesHolding(const Context& context,
                                                           const StringSet& addresses) const;
  absl::StatusOr<bool> AnyInstanceHas(const Context& context, const std::string& group_id) const;

  // All of the VPC's. A listing with none is an error.
  absl::StatusOr<SecurityGroups> Groups(const Context& context) const;
  // Nullopt if EC2 does not list it.
  absl::StatusOr<std::optional<SecurityGroup>> FindGroup(const Context& context,
                                                         const std::string& id) const;
  // Returns its id.
  absl::StatusOr<std::string> CreateGroup(const Context& context, const std::string& name,
                                          const std::string& description,
                                          const StringMap& tags) const;
  absl::Status DeleteGroup(const Context& context, const std::string& id) const;
  absl::Status AddTags(const Context& context, const std::string& id, const StringMap& tags) const;
  absl::Status Authorize(const Context& context, const std::string& id, const Rules& rules) const;
  absl::Status Revoke(const Context& context, const std::string& id, const Rules& rules) const;

 private:
  [[nodiscard]] Params InVpc(int page_size) const;
  absl::StatusOr<SecurityGroups> ListGroups(const Context& context, const Params& params) const;

  const Cluster& cluster_;
};

}  // namespace hawser::aws::lb
