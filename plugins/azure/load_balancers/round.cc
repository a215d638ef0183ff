#include "plugins/azure/load_balancers/round.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/text.h"
#include "plugins/azure/load_balancers/balancers.h"
#include "plugins/azure/load_balancers/placement.h"
#include "plugins/azure/load_balancers/pools.h"
#include "plugins/azure/load_balancers/private_links.h"
#include "plugins/azure/load_balancers/public_ips.h"
#include "plugins/azure/load_balancers/security_group.h"

namespace hawser::azure {
namespace {

constexpr size_t kPrefixLength = 32;

absl::Status ObserveBalancer(Round& round, Job& job, JsonView balancer) {
  NameSet used;
  NameSet used_by_others;
  for (const JsonView rule : Property(balancer, kRules).Items()) {
    const std::string frontend = LastSegment(IdOf(Property(rule, "frontendIPConfiguration")));
    (job.Owns(rule) ? used : used_by_others).insert(frontend);
    if (!job.Owns(rule) || Property(rule, "enableFloatingIP").Bool() == true) continue;
    job.old_node_ports.insert(
        PortKey(Property(rule, "protocol").Text(),
                absl::StrCat(Property(rule, "backendPort").Integer().value_or(0))));
  }
  for (const JsonView frontend : Property(balancer, kFrontends).Items()) {
    if (!job.Owns(frontend) && !used.contains(NameOf(frontend))) continue;
    HAWSER_RETURN_IF_ERROR(CheckNotManagedByAks(balancer));
    if (const std::string id = IdOf(Property(frontend, "publicIPAddress")); !id.empty()) {
      HAWSER_RETURN_IF_ERROR(NotePublicIp(round, id));
      job.old_public_ips.insert(id);
    }
    job.old_addresses.insert(round.AddressOf(frontend));
    // One that only others use any more is named after the Service, but no longer serves it.
    if (used.contains(NameOf(frontend)) || !used_by_others.contains(NameOf(frontend))) {
      job.addresses.push_back(round.AddressOf(frontend));
    }
  }
  return absl::OkStatus();
}

// A listing can lag, and a delete gets no later sync that would find what it missed. So what can
// be named is asked for by name. `reads` holds the outcomes for the load balancers, which all
// share.
absl::Status ReadByName(Round& round, const Job& job, NameMap<absl::Status>& reads) {
  const Config& config = round.config;
  NameSet balancers = LikelyBalancerIds(round, job);
  for (const Family& family : job.spec.families) {
    if (job.spec.internal || !IsName(family.own_public_ip_name)) continue;
    const std::string& group = job.spec.public_ip_group;
    const std::string id =
        NetworkId(config, group, "publicIPAddresses/" + family.own_public_ip_name);
    HAWSER_ASSIGN_OR_RETURN(const auto listed, ListPublicIps(round, group));
    if (!listed.contains(id)) HAWSER_RETURN_IF_ERROR(round.azure.Reread(id));
    HAWSER_ASSIGN_OR_RETURN(const Workspace::Resource ip, round.azure.Get(id));
    const std::string holder = IdOf(Property(JsonView(*ip), "ipConfiguration"));
    if (absl::StartsWithIgnoreCase(holder,
                                   NetworkId(config, config.balancer_group, "loadBalancers/"))) {
      balancers.insert(WithoutSegments(holder, 2));
    }
  }
  for (const std::string& id : balancers) {
    if (!reads.contains(id)) reads[id] = round.azure.Reread(id);
    HAWSER_RETURN_IF_ERROR(reads[id]);
  }
  return absl::OkStatus();
}

absl::Status NoteNewAddresses(Round& round, Job& job) {
  job.addresses.clear();
  if (job.deleting) return absl::OkStatus();
  HAWSER_ASSIGN_OR_RETURN(const Workspace::Resource balancer, round.azure.Get(job.balancer_id));
  for (const JsonView frontend : Property(JsonView(*balancer), kFrontends).Items()) {
    for (size_t index = 0; index < job.places.size(); ++index) {
      const Place& place = job.places[index];
      if (!Same(place.frontend, NameOf(frontend))) continue;
      if (!place.public_ip_id.empty())
        HAWSER_RETURN_IF_ERROR(NotePublicIp(round, place.public_ip_id));
      std::string address = round.AddressOf(frontend);
      if (address.empty() && job.context->dry_run()) {
        // It only has to be of the right family, and unlike any other.
        address = absl::StrCat(job.spec.families[index].v6 ? "new:" : "new.", place.frontend);
      }
      if (!address.empty()) job.addresses.push_back(address);
    }
  }
  if (job.addresses.size() == job.places.size()) return absl::OkStatus();
  return sdk::Pending("the frontend's address", absl::Seconds(5));
}

}  // namespace

std::string OwnerOf(JsonView child) {
  std::string prefix = NameOf(child).substr(0, kPrefixLength);
  const bool shaped = prefix.size() == kPrefixLength && prefix.front() == 'a' &&
                      absl::c_all_of(prefix, absl::ascii_isxdigit);
  return shaped ? prefix : "";
}

absl::StatusOr<std::pair<std::string, Workspace::Resource>> GetSubnet(Round& round,
                                                                      const std::string& name) {
  const Config& config = round.config;
  if (config.vnet.empty() || name.empty()) {
    return absl::FailedPreconditionError("the config needs vnetName and subnetName for this");
  }
  const std::string id = NetworkId(
      config, config.vnet_group, absl::StrCat("virtualNetworks/", config.vnet, "/subnets/", name));
  HAWSER_ASSIGN_OR_RETURN(const Workspace::Resource subnet, round.azure.Get(id));
  if (!subnet->is_null()) return std::pair(id, subnet);
  return absl::InvalidArgumentError(
      absl::StrCat("the network ", config.vnet, " has no subnet ", Quoted(name)));
}

NameMap<Workspace::Resource> BalancersOrFail(Round& round) {
  if (absl::c_none_of(round.jobs, [](const Job* job) { return job->status.ok(); })) return {};
  auto balancers = round.Balancers();
  round.ForEachJob([&](Job& /*job*/) { return balancers.status(); });
  return std::move(balancers).value_or(NameMap<Workspace::Resource>());
}

absl::Status Observe(Round& round, Job& job) {
  HAWSER_ASSIGN_OR_RETURN(const auto balancers, round.Balancers());
  HAWSER_RETURN_IF_ERROR(ObservePublicIps(round, job, balancers));
  for (const auto& [id, balancer] : balancers) {
    HAWSER_RETURN_IF_ERROR(ObserveBalancer(round, job, JsonView(*balancer)));
  }
  for (const pb::Ingress& entry : job.service->ingress()) job.old_addresses.insert(entry.ip());
  job.old_addresses.erase("");
  return absl::OkStatus();
}

void Run(Round& round) {
  // Once for all, so that a failure is not asked for again by every Service.
  absl::Status shared = round.Balancers().status();
  if (shared.ok()) shared = ListPublicIps(round, round.config.resource_group).status();
  if (shared.ok()) shared = GetSecurityGroup(round).status();
  NameMap<absl::Status> reads;
  round.ForEachJob([&](Job& job) {
    return shared.ok() && job.deleting ? ReadByName(round, job, reads) : shared;
  });
  round.ForEachJob([&](Job& job) { return Observe(round, job); });
  round.ForEachJob([&](Job& job) { return job.deleting ? absl::OkStatus() : Prepare(round, job); });

  // What is new comes before what is old goes. A frontend goes after all that can only be found
  // through it, and a public IP, which has a tag to be found by, last.
  EnsurePublicIps(round);
  AddToBalancers(round);
  round.ForEachJob([&](Job& job) { return NoteNewAddresses(round, job); });
  NoteDoomedFrontends(round);
  round.ForEachJob([&](Job& job) { return RemovePrivateLinks(round, job); });
  SyncSecurityGroup(round);
  SyncPools(round);
  round.ForEachJob([&](Job& job) {
    job.side_failure.Update(EnsurePrivateLink(round, job));
    return absl::OkStatus();
  });
  RemoveFromBalancers(round);
  ReleasePublicIps(round);
  round.ForEachJob([](Job& job) { return job.side_failure; });
}

}  // namespace hawser::azure
