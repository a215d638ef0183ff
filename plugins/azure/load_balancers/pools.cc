#include "plugins/azure/load_balancers/pools.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/cloud/compare.h"
#include "plugins/azure/load_balancers/members.h"
#include "plugins/azure/load_balancers/placement.h"

namespace hawser::azure {
namespace {

constexpr const char* kAddresses = "loadBalancerBackendAddresses";

struct Pool {
  std::string id;
  bool v6 = false;
  // As the load balancer shows it.
  JsonView read;
};

bool IsBanned(const Config& config, const pb::Node& node) {
  return IsUnmanaged(node) || !Same(GroupOf(config, node), config.resource_group) ||
         node.labels().contains("node.kubernetes.io/exclude-from-external-load-balancers");
}

// A pool also gives outbound connectivity, which the Pods of a Node that is being drained still
// need.
bool MustLeave(const Config& config, const pb::Node& node) {
  const auto draining = [](const pb::Taint& taint) {
    return taint.key() == "ToBeDeletedByClusterAutoscaler";
  };
  return IsBanned(config, node) || (!node.backend() && absl::c_none_of(node.taints(), draining));
}

NameSet MembersOf(JsonView pool) {
  NameSet members;
  for (const JsonView each : Property(pool, "backendIPConfigurations").Items()) {
    members.insert(MemberOf(each));
  }
  return members;
}

// Where the Node's membership is written. Empty if its VM is gone, or is not the cluster's.
absl::StatusOr<std::string> MemberFor(Round& round, const pb::Node& node) {
  const std::optional<MachineId> id = MachineId::FromProviderId(node.provider_id());
  if (!id.has_value() || !id->IsInGroupOf(round.config)) return "";
  if (!id->scale_set.empty()) return id->ToString();
  HAWSER_RETURN_IF_ERROR(round.azure.Load(WithoutSegments(id->ToString(), 1)));
  HAWSER_ASSIGN_OR_RETURN(const auto machine, round.azure.Get(id->ToString()));
  return IdOf(PrimaryOf(Property(JsonView(*machine), "networkProfile")["networkInterfaces"]));
}

std::string ScaleSetsOf(const Config& config) {
  return ComputeId(config.subscription, config.resource_group, "virtualMachineScaleSets");
}

absl::Status DetachMembers(Round& round, Job& job, const std::vector<Pool>& pools) {
  MemberChanges changes;
  NameMap<Workspace::Resource> sets;
  if (round.config.scale_sets) {
    HAWSER_ASSIGN_OR_RETURN(sets, round.azure.List(ScaleSetsOf(round.config)));
  }
  for (const Pool& pool : pools) {
    for (const auto& [id, set] : sets) changes.Leave(id, pool.id);
    for (const std::string& member : MembersOf(pool.read)) changes.Leave(member, pool.id);
  }
  return changes.Apply(round.azure, *job.context);
}

// `wanted` has the Nodes' names by their addresses.
absl::Status WriteAddresses(Round& round, Job& job, const Pool& pool,
                            const cloud::StringMap& wanted, const StringSet& tolerated) {
  const Config& config = round.config;
  const auto apply = [&](Json& edited) {
    if (edited.is_null()) return absl::AbortedError("the pool is gone");
    cloud::StringMap missing = wanted;
    RemoveChildren(edited, kAddresses, [&](JsonView entry) {
      const std::string address = Property(entry, "ipAddress").Text();
      return !address.empty() && missing.erase(address) == 0 && !tolerated.contains(address);
    });
    for (const auto& [address, name] : missing) {
      edited["properties"][kAddresses].push_back(
          {{"name", name}, {"properties", {{"ipAddress", address}}}});
    }
    if (!config.pools_by_address) {
      Assign(edited["properties"], {{"virtualNetwork", nullptr}});
    } else if (!missing.empty()) {
      const std::string network =
          NetworkId(config, config.vnet_group, "virtualNetworks/" + config.vnet);
      Assign(edited["properties"], {{"virtualNetwork", Reference(network)}});
    }
    return absl::OkStatus();
  };
  Json rehearsal = pool.read.json();
  HAWSER_RETURN_IF_ERROR(apply(rehearsal));
  if (rehearsal == pool.read.json()) return absl::OkStatus();
  // A dry run may have only pretended to make the pool. A real one needs its latest version.
  if (job.context->dry_run()) round.azure.Remember(pool.id, pool.read.json());
  round.azure.Forget(job.balancer_id);
  absl::Status status;
  round.azure.Commit(std::vector<Write>{{pool.id, {{job.context, &status, apply}}}});
  return status;
}

absl::Status SyncByAddress(Round& round, Job& job, const Pool& pool,
                           const std::vector<const pb::Node*>& backends) {
  if (round.config.vnet.empty()) {
    return absl::FailedPreconditionError("the pool type nodeIP needs the config's vnetName");
  }
  cloud::StringMap wanted;
  StringSet tolerated;
  for (const pb::Node* node : backends) {
    const std::string address = InternalAddress(*node, pool.v6);
    if (node->undecided()) {
      tolerated.insert(address);
    } else if (!address.empty()) {
      wanted[address] = node->name();
    }
  }
  // An empty pool would also end the Nodes' outbound connectivity.
  if (wanted.empty()) return absl::OkStatus();
  if (!MembersOf(pool.read).empty()) {
    if (round.config.migrate_pools_by_api) {
      return absl::FailedPreconditionError(
          "the pool still has interfaces as members, and enableMigrateToIPBasedBackendPoolAPI is "
          "not supported; migrate it with Azure's tools, or unset that key and accept an "
          "interruption");
    }
    HAWSER_RETURN_IF_ERROR(DetachMembers(round, job, {pool}));
  }
  return WriteAddresses(round, job, pool, wanted, tolerated);
}

absl::Status SyncByMember(Round& round, Job& job, const std::vector<Pool>& pools,
                          const std::vector<const pb::Node*>& backends,
                          const NameMap<std::string>& set_ids) {
  MemberChanges changes;
  for (const Pool& pool : pools) {
    const auto by_address = [](JsonView entry) { return Property(entry, "ipAddress").exists(); };
    if (!backends.empty() && absl::c_any_of(Property(pool.read, kAddresses).Items(), by_address)) {
      HAWSER_RETURN_IF_ERROR(WriteAddresses(round, job, pool, {}, {}));
    }
    NameSet members = MembersOf(pool.read);
    for (const pb::Node* node : backends) {
      HAWSER_ASSIGN_OR_RETURN(const std::string member, MemberFor(round, *node));
      if (member.empty() || node->undecided()) continue;
      if (members.insert(member).second) changes.Join(member, pool.id, pool.v6);
      const auto set = set_ids.find(node->name());
      if (set == set_ids.end() || !Same(WithoutSegments(set->second, 1), ScaleSetsOf(round.config)))
        continue;
      HAWSER_RETURN_IF_ERROR(round.azure.Load(ScaleSetsOf(round.config)));
      changes.Join(set->second, pool.id, pool.v6);
    }
    NameSet banned;
    for (const pb::Node& node : *round.nodes) {
      if (!MustLeave(round.config, node)) continue;
      HAWSER_ASSIGN_OR_RETURN(const std::string member, MemberFor(round, node));
      if (members.contains(member)) banned.insert(member);
    }
    if (banned.size() == members.size()) continue;
    for (const std::string& member : banned) changes.Leave(member, pool.id);
  }
  return changes.Apply(round.azure, *job.context);
}

// The writes are listed for `job`.
absl::Status SyncBalancer(Round& round, Job& job, const NameMap<bool>& pool_names) {
  HAWSER_ASSIGN_OR_RETURN(const auto balancer, round.azure.Get(job.balancer_id));
  std::vector<Pool> pools;
  for (const auto& [name, v6] : pool_names) {
    pools.push_back({absl::StrCat(job.balancer_id, "/", kPools, "/", name), v6,
                     FindChild(JsonView(*balancer), kPools, name)});
  }
  const std::string only_set = VmSetOf(round, job.balancer_id);
  NameMap<std::string> set_ids;
  if (!round.config.pools_by_address || !only_set.empty()) {
    HAWSER_ASSIGN_OR_RETURN(set_ids, VmSetIds(round));
  }
  std::vector<const pb::Node*> backends;
  for (const pb::Node& node : *round.nodes) {
    const auto set = set_ids.find(node.name());
    const bool served =
        only_set.empty() || (set != set_ids.end() && Same(LastSegment(set->second), only_set));
    if (served && IsBackend(round.config, node)) backends.push_back(&node);
  }
  if (!round.config.pools_by_address) return SyncByMember(round, job, pools, backends, set_ids);
  absl::Status status;
  for (const Pool& pool : pools) status.Update(SyncByAddress(round, job, pool, backends));
  return status;
}

}  // namespace

bool IsBackend(const Config& config, const pb::Node& node) {
  const bool control_plane = node.labels().contains("node-role.kubernetes.io/control-plane") ||
                             node.labels().contains("node-role.kubernetes.io/master") ||
                             cloud::ValueOf(node.labels(), "kubernetes.io/role") == "master";
  const bool workers_only =
      config.pools_by_address || (config.standard_sku && config.exclude_control_plane);
  return node.backend() && !IsBanned(config, node) && !(control_plane && workers_only);
}

bool HasPreconfiguredPools(const Config& config, absl::string_view balancer_id) {
  return absl::EndsWithIgnoreCase(balancer_id, "-internal") ? config.preconfigured_internal
                                                            : config.preconfigured_public;
}

void SyncPools(Round& round) {
  NameMap<std::vector<Job*>> by_balancer;
  round.ForEachJob([&](Job& job) {
    if (!job.deleting && !HasPreconfiguredPools(round.config, job.balancer_id)) {
      by_balancer[job.balancer_id].push_back(&job);
    }
    return absl::OkStatus();
  });
  for (const auto& [id, jobs] : by_balancer) {
    NameMap<bool> pool_names;
    for (const Job* job : jobs) {
      for (const Family& family : job->spec.families) pool_names[family.pool_name] = family.v6;
    }
    const absl::Status status = SyncBalancer(round, *jobs.front(), pool_names);
    for (Job* job : jobs) job->side_failure.Update(status);
  }
}

absl::Status EmptyPools(Round& round, Job& job, JsonView balancer) {
  std::vector<Pool> pools;
  for (const JsonView pool : Property(balancer, kPools).Items()) {
    pools.push_back(
        {.id = absl::StrCat(IdOf(balancer), "/", kPools, "/", NameOf(pool)), .read = pool});
  }
  round.azure.Forget(IdOf(balancer));
  return DetachMembers(round, job, pools);
}

}  // namespace hawser::azure
