// The writes that take a load balancer to its goal. All of this is pure. A run that stops after any
// write leaves enough in the cloud for the next to finish it, at the same address.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "plugins/gcp/api/writes.h"
#include "plugins/gcp/load_balancers/observe.h"

namespace hawser::gcp::lb {

// Stands, in the writes that follow it, for the address that a new forwarding rule will get.
inline constexpr char kNewAddress[] = "(the new address)";

struct Action : Write {
  // It changes a resource that Services share, or who uses one. It needs the lock on those.
  bool shared = false;
  // It saves making the forwarding rule again, which is the way out if the cloud refuses it.
  bool in_place = false;
  // For the delete of a shared resource's firewall rule: the key of that resource, which may turn
  // out to be in use.
  std::string unless_kept;
};

struct Plan : cloud::Plan<Action> {
  Plan() { default_lane = "main"; }

  // The load balancer's, or kNewAddress.
  std::string ip;
};

// An error comes before any write.
absl::StatusOr<Plan> Diff(const Goal& goal, const Observed& seen);

// The rest are its parts, in the files that bear their names.

// A step in one of these lanes that fails holds back only those that depend on it.
inline constexpr char kFirewallLane[] = "firewalls";
inline constexpr char kMemberLane[] = "members";

// Adds instances to a target pool or an instance group, or removes them, as `method` says.
void ChangeMembers(const Link& target, const std::string& method, const std::set<Link>& instances,
                   Plan& plan);

// frontend.cc

struct Frontend {
  // Or kNewAddress.
  std::string ip;
  std::string tier;
  Link subnet;
  // The present forwarding rule has that address.
  bool keeps_ip = false;
  // The forwarding rule is missing, or must be made again.
  bool create = false;
};

absl::StatusOr<Frontend> ChooseFrontend(const Goal& goal, const Observed& seen);
// Reserves the present rule's address, and then deletes the rule, if there is one.
void DeleteRule(const Goal& goal, const Observed& seen, const Frontend& frontend, Plan& plan);
void EnsureRule(const Goal& goal, const Observed& seen, const Frontend& frontend, Plan& plan);
void ReleaseAddress(const Goal& goal, const Observed& seen, const Frontend& frontend, Plan& plan);

// firewalls.cc

absl::Status EnsureOwnFirewalls(const Goal& goal, const Observed& seen, const Frontend& frontend,
                                Plan& plan);
absl::Status EnsureSharedFirewall(const Goal& goal, const Observed& seen, const Frontend& frontend,
                                  Plan& plan);

// health_check.cc

void EnsureCheck(const Goal& goal, const Observed& seen, Plan& plan);

// target_pool.cc

// Whether the pool is missing, or must be made again.
bool NeedsNewPool(const Goal& goal, const Observed& seen);
bool NeedsOtherPoolCheck(const Goal& goal, const Observed& seen);
void CreatePool(const Goal& goal, const Observed& seen, Plan& plan);
void EnsurePoolCheck(const Goal& goal, const Observed& seen, Plan& plan);
void EnsurePoolMembers(const Goal& goal, const Observed& seen, Plan& plan);

// backend_service.cc

// Returns the groups that are to be backends.
std::vector<Link> EnsureGroups(const Goal& goal, const Observed& seen, Plan& plan);
void EnsureBackendService(const Goal& goal, const Observed& seen, const Link& link,
                          const std::vector<Link>& groups, Plan& plan);

// sweep.cc

// Deletes what the goal has no use for, where nothing else has.
void Sweep(const Goal& goal, const Observed& seen, Plan& plan);

}  // namespace hawser::gcp::lb
