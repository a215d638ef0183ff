// A round serves all the Services that are waiting, with one write for each shared resource in each
// step. A Service that fails in one step is left out of the rest.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "plugins/azure/arm/workspace.h"
#include "plugins/azure/load_balancers/spec.h"

namespace hawser::azure {

using Nodes = google::protobuf::RepeatedPtrField<pb::Node>;
using Services = google::protobuf::RepeatedPtrField<pb::Service>;

inline constexpr const char* kFrontends = "frontendIPConfigurations";
inline constexpr const char* kPools = "backendAddressPools";
inline constexpr const char* kRules = "loadBalancingRules";
inline constexpr const char* kClusterTag = "k8s-azure-cluster-name";

// Where one family of a Service is served.
struct Place {
  std::string public_ip_id;
  std::string subnet_id;
  // The address that the Service had in that subnet, for a frontend that must be made again.
  std::string former_address;
  // The frontend's name, which may be another Service's.
  std::string frontend;
};

// The work for one Service.
struct Job {
  const pb::Service* service = nullptr;
  sdk::CallContext* context = nullptr;
  bool deleting = false;
  Spec spec;
  absl::Status status;
  // A failure that holds up no later step.
  absl::Status side_failure;

  // Empty when deleting.
  std::string balancer_id;
  // One for each family of the spec. None when deleting.
  std::vector<Place> places;
  // Of its frontends, in the load balancer's order.
  std::vector<std::string> addresses;

  // What it had when the round began.
  StringSet old_addresses;
  StringSet old_node_ports;
  NameSet old_public_ips;
  // The frontends that will go with it or its change: their addresses, by id.
  NameMap<std::string> doomed_frontends;

  [[nodiscard]] bool Owns(JsonView child) const {
    return absl::StartsWithIgnoreCase(NameOf(child), spec.prefix);
  }
  template <typename Apply>
  [[nodiscard]] Edit MakeEdit(Apply apply) {
    return {context, &status, std::move(apply)};
  }
};

struct Round {
  Round(Arm& arm, const sdk::CallContext& context)
      : azure(arm, context), config(arm.config()), cluster(context.cluster_name()) {}

  // Runs `step` for each Service that has not failed.
  void ForEachJob(absl::FunctionRef<absl::Status(Job&)> step) const {
    for (Job* job : jobs) {
      if (job->status.ok()) job->status = step(*job);
    }
  }
  absl::StatusOr<NameMap<Workspace::Resource>> Balancers() {
    return azure.List(NetworkId(config, config.balancer_group, "loadBalancers"));
  }
  // Empty if it has none yet, or is on a public IP that no Service of this round has to do with.
  [[nodiscard]] std::string AddressOf(JsonView frontend) const {
    const auto found = public_addresses.find(IdOf(Property(frontend, "publicIPAddress")));
    return found == public_addresses.end() ? Property(frontend, "privateIPAddress").Text()
                                           : found->second;
  }

  Workspace azure;
  const Config& config;
  const std::string cluster;
  std::vector<Job*> jobs;
  // Empty in a round of deletes.
  const Nodes* nodes = &pb::EnsureLoadBalancersRequest::default_instance().nodes();
  // The Services whose load balancers stay, by their Spec::prefix. It lags behind the cloud.
  NameMap<const pb::Service*> living;
  // By the public IP's id.
  NameMap<std::string> public_addresses;
};

// The Spec::prefix that a frontend or rule is named after. Empty if it is no Service's.
std::string OwnerOf(JsonView child);
// The id of a subnet of the cluster's network, which must exist, and the subnet.
absl::StatusOr<std::pair<std::string, Workspace::Resource>> GetSubnet(Round& round,
                                                                      const std::string& name);

// If they cannot be read, every job fails.
NameMap<Workspace::Resource> BalancersOrFail(Round& round);

// Notes what the Service has in the cloud.
absl::Status Observe(Round& round, Job& job);
// Leaves each job's outcome in its `status`.
void Run(Round& round);

}  // namespace hawser::azure
