#include "plugins/azure/load_balancers/placement.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "hawser/base/ip.h"
#include "plugins/azure/instances/machine.h"
#include "plugins/azure/load_balancers/annotations.h"
#include "plugins/azure/load_balancers/balancers.h"
#include "plugins/azure/load_balancers/public_ips.h"
#include "plugins/azure/load_balancers/security_group.h"

namespace hawser::azure {
namespace {

constexpr absl::string_view kInternal = "-internal";

std::string MainName(const Round& round) {
  return round.config.balancer_name.empty() ? round.cluster : round.config.balancer_name;
}

std::string BalancerId(const Round& round, bool internal, const std::string& vm_set) {
  const Config& config = round.config;
  const bool main = vm_set.empty() || Same(vm_set, config.primary_set);
  return NetworkId(
      config, config.balancer_group,
      absl::StrCat("loadBalancers/", main ? MainName(round) : vm_set, internal ? kInternal : ""));
}

absl::StatusOr<std::string> ChooseBasicBalancer(Round& round, const Job& job) {
  HAWSER_ASSIGN_OR_RETURN(const auto balancers, round.Balancers());
  HAWSER_ASSIGN_OR_RETURN(const auto set_ids, VmSetIds(round));
  NameSet sets;
  for (const auto& [node, id] : set_ids) sets.insert(LastSegment(id));
  const auto serves_job = [&](const std::string& id) {
    const auto owns = [&](JsonView child) { return job.Owns(child); };
    const JsonView balancer = balancers.contains(id) ? JsonView(*balancers.at(id)) : JsonView();
    return absl::c_any_of(Property(balancer, kFrontends).Items(), owns) ||
           absl::c_any_of(Property(balancer, kRules).Items(), owns);
  };
  if (const std::string& set = job.spec.vm_set; !set.empty()) {
    const std::string id = BalancerId(round, job.spec.internal, set);
    if (sets.contains(set) || serves_job(id)) return id;
    return absl::InvalidArgumentError(absl::StrCat("annotation ",
                                                   Annotations().Key("load-balancer-mode"),
                                                   ": no Node is in the VM set ", set));
  }
  for (const auto& [id, balancer] : balancers) {
    if (absl::EndsWithIgnoreCase(id, kInternal) == job.spec.internal && serves_job(id)) return id;
  }
  if (!job.spec.any_vm_set || sets.empty()) return BalancerId(round, job.spec.internal, "");
  std::string best;
  int64_t fewest = round.config.max_rules;
  for (const std::string& set : sets) {
    const std::string id = BalancerId(round, job.spec.internal, set);
    int64_t rules = balancers.contains(id)
                        ? std::ssize(Property(JsonView(*balancers.at(id)), kRules).Items())
                        : -1;
    rules += absl::c_count_if(round.jobs, [&](Job* other) { return Same(other->balancer_id, id); });
    if (rules < fewest) std::tie(fewest, best) = std::tie(rules, id);
  }
  if (!best.empty()) return best;
  return absl::FailedPreconditionError(
      "every Basic load balancer has maximumLoadBalancerRuleCount rules");
}

absl::Status ChooseSubnet(Round& round, const Job& job, const Family& family, Place& place) {
  const std::string& name = job.spec.subnet.empty() ? round.config.subnet : job.spec.subnet;
  HAWSER_ASSIGN_OR_RETURN(const auto found, GetSubnet(round, name));
  place.subnet_id = found.first;
  const JsonView subnet(*found.second);
  std::vector<std::string> prefixes = Property(subnet, "addressPrefixes").Texts();
  prefixes.push_back(Property(subnet, "addressPrefix").Text());
  const auto inside = [&](const std::string& text) {
    const absl::StatusOr<IpAddress> address = IpAddress::Parse(text);
    return address.ok() && address->is_v4() != family.v6 &&
           absl::c_any_of(prefixes, [&](const std::string& prefix) {
             const absl::StatusOr<Cidr> range = Cidr::Parse(prefix);
             return range.ok() && range->Contains(*address);
           });
  };
  for (const pb::Ingress& entry : job.service->ingress()) {
    if (place.former_address.empty() && inside(entry.ip())) place.former_address = entry.ip();
  }
  // One that is in use may be shared from another subnet.
  const std::string& wanted = family.requested_address;
  HAWSER_ASSIGN_OR_RETURN(const auto balancer, round.azure.Get(job.balancer_id));
  const auto has_it = [&](JsonView frontend) { return round.AddressOf(frontend) == wanted; };
  if (wanted.empty() || inside(wanted) ||
      absl::c_any_of(Property(JsonView(*balancer), kFrontends).Items(), has_it)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the requested address ", wanted, " is not in the subnet ", name));
}

}  // namespace

absl::Status CheckNotManagedByAks(JsonView balancer) {
  if (!TagsOf(balancer).contains("aks-managed-cluster-name")) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the load balancer ", NameOf(balancer),
                   " is managed by AKS, whose resource lock (aks-managed-resource-locker) is not "
                   "supported"));
}

absl::StatusOr<NameMap<std::string>> VmSetIds(Round& round) {
  NameMap<std::string> sets;
  for (const pb::Node& node : *round.nodes) {
    const std::optional<MachineId> id = MachineId::FromProviderId(node.provider_id());
    if (!node.backend() || !id.has_value() || !id->IsInGroupOf(round.config)) continue;
    if (!id->scale_set.empty()) {
      sets[node.name()] = WithoutSegments(id->ToString(), 2);
      continue;
    }
    HAWSER_RETURN_IF_ERROR(round.azure.Load(WithoutSegments(id->ToString(), 1)));
    HAWSER_ASSIGN_OR_RETURN(const auto machine, round.azure.Get(id->ToString()));
    for (const char* key : {"availabilitySet", "virtualMachineScaleSet"}) {
      const std::string set = IdOf(Property(JsonView(*machine), key));
      if (!set.empty()) sets[node.name()] = set;
    }
  }
  return sets;
}

std::string VmSetOf(const Round& round, const std::string& balancer_id) {
  if (round.config.standard_sku) return "";
  const std::string name(absl::StripSuffix(LastSegment(balancer_id), kInternal));
  return Same(name, MainName(round)) ? round.config.primary_set : name;
}

NameSet LikelyBalancerIds(const Round& round, const Job& job) {
  NameSet ids;
  for (const bool internal : {false, true}) {
    ids.insert(BalancerId(round, internal, ""));
    ids.insert(BalancerId(round, internal, job.spec.vm_set));
  }
  return ids;
}

absl::Status Prepare(Round& round, Job& job) {
  const Config& config = round.config;
  HAWSER_ASSIGN_OR_RETURN(const auto group, GetSecurityGroup(round));
  if (group->is_null()) {
    return absl::FailedPreconditionError(
        absl::StrCat("the config's securityGroupName must name a security group in the resource "
                     "group ",
                     config.security_group_group));
  }
  HAWSER_ASSIGN_OR_RETURN(job.balancer_id, config.standard_sku
                                               ? BalancerId(round, job.spec.internal, "")
                                               : ChooseBasicBalancer(round, job));
  HAWSER_ASSIGN_OR_RETURN(const auto balancer, round.azure.Get(job.balancer_id));
  HAWSER_RETURN_IF_ERROR(CheckNotManagedByAks(JsonView(*balancer)));
  HAWSER_RETURN_IF_ERROR(CheckSku(config, "load balancer", JsonView(*balancer)));
  for (const Family& family : job.spec.families) {
    Place& place = job.places.emplace_back();
    HAWSER_RETURN_IF_ERROR(job.spec.internal ? ChooseSubnet(round, job, family, place)
                                             : ChoosePublicIp(round, job, family, place));
  }
  if (job.spec.private_link.create) {
    HAWSER_RETURN_IF_ERROR(GetSubnet(round, job.spec.private_link.subnet).status());
  }
  // A rehearsal, so that a clash of ports is found before a public IP is made or changed.
  if (job.spec.internal) return absl::OkStatus();
  Json copy = *balancer;
  return AddService(round, job, copy);
}

}  // namespace hawser::azure
