#include "plugins/azure/load_balancers/security_group.h"

#include <deque>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "plugins/azure/load_balancers/annotations.h"
#include "plugins/azure/load_balancers/pools.h"

namespace hawser::azure {
namespace {

constexpr const char* kSecurityRules = "securityRules";
constexpr int kFirstPriority = 500;
constexpr int kLastPriority = 4095;
// Stands for the address of any Node.
constexpr const char* kAnyNode = "";

// A rule has each of its lists in a singular or a plural field.
struct ListField {
  const char* one;
  const char* many;
};
constexpr ListField kSources = {"sourceAddressPrefix", "sourceAddressPrefixes"};
constexpr ListField kDestinations = {"destinationAddressPrefix", "destinationAddressPrefixes"};
constexpr ListField kPorts = {"destinationPortRange", "destinationPortRanges"};

StringSet ReadList(JsonView properties, ListField field) {
  const std::vector<std::string> many = properties[field.many].Texts();
  StringSet items(many.begin(), many.end());
  if (const std::string one = properties[field.one].Text(); !one.empty()) items.insert(one);
  return items;
}

void WriteList(Json& properties, ListField field, const StringSet& items, bool plural = false) {
  if (ReadList(JsonView(properties), field) == items) return;
  properties.erase(field.one);
  properties.erase(field.many);
  if (plural || items.size() > 1) {
    properties[field.many] = items;
  } else if (!items.empty()) {
    properties[field.one] = *items.begin();
  }
}

bool IsManaged(JsonView rule) {
  const int64_t priority = Property(rule, "priority").Integer().value_or(0);
  return absl::StartsWith(NameOf(rule), "k8s-azure-lb") && priority >= kFirstPriority;
}

bool Intersect(const StringSet& a, const StringSet& b) {
  return absl::c_any_of(a, [&](const std::string& item) { return b.contains(item); });
}

// That somebody takes traffic at an address.
struct Claim {
  // A Spec::prefix. Empty for a rule that is no Service's.
  std::string owner;
  StringSet ports;
  // Null if we were not told of the Service.
  const Access* access = nullptr;
};

// Who uses which address. A Service's status can lag behind, or be missing from the request, so the
// load balancers' own rules count too.
class Claims {
 public:
  Claims(Round& round, const NameMap<Workspace::Resource>& balancers) {
    NameSet leaving;
    StringSet doomed;
    for (const Job* job : round.jobs) {
      if (job->deleting) leaving.insert(job->spec.prefix);
      for (const auto& [id, address] : job->doomed_frontends) doomed.insert(address);
      for (const std::string& address : job->addresses)
        Add(address, job->spec.prefix, job->spec.access);
    }
    NameMap<const Access*> known;
    sdk::CallContext unheard;
    for (const auto& [prefix, service] : round.living) {
      cloud::AnnotationReader reader(Annotations(), *service);
      const Access& access = parsed_.emplace_back(ParseAccess(*service, reader, unheard));
      known[prefix] = &access;
      if (!access.floating) Add(kAnyNode, prefix, access);
      for (const std::string& address : access.additional_addresses) Add(address, prefix, access);
      for (const pb::Ingress& entry : service->ingress()) {
        if (!entry.ip().empty() && !doomed.contains(entry.ip())) Add(entry.ip(), prefix, access);
      }
    }
    for (const auto& [id, balancer] : balancers) {
      NameMap<std::string> addresses;
      for (const JsonView frontend : Property(JsonView(*balancer), kFrontends).Items()) {
        addresses[NameOf(frontend)] = round.AddressOf(frontend);
      }
      for (const JsonView rule : Property(JsonView(*balancer), kRules).Items()) {
        const std::string owner = OwnerOf(rule);
        const bool floating = Property(rule, "enableFloatingIP").Bool() == true;
        const std::string& address =
            addresses[LastSegment(IdOf(Property(rule, "frontendIPConfiguration")))];
        if (leaving.contains(owner) || (floating && address.empty())) continue;
        const std::string port = absl::StrCat(Property(rule, "backendPort").Integer().value_or(0));
        by_address_[floating ? address : kAnyNode].push_back(
            {owner, {PortKey(Property(rule, "protocol").Text(), port)}, known[owner]});
      }
    }
  }

  // Whether anyone but `job` may need the rule for the address. `ports` is empty for a deny rule.
  [[nodiscard]] bool Keep(const Job& job, const std::string& address, const std::string& rule,
                          const StringSet& ports) const {
    const auto found = by_address_.find(address);
    if (found == by_address_.end()) return false;
    const auto is_it = [&](const SecurityRule& wanted) { return Same(wanted.name, rule); };
    StringSet unclaimed = ports;
    for (const Claim& claim : found->second) {
      if (Same(claim.owner, job.spec.prefix)) continue;
      if (claim.access != nullptr ? absl::c_any_of(claim.access->rules, is_it)
                                  : ports.empty() && !claim.owner.empty()) {
        return true;
      }
      for (const std::string& port : claim.ports) unclaimed.erase(port);
    }
    // A rule for others' ports alone is theirs to change, whatever its sources.
    return !ports.empty() && unclaimed.empty() && !Intersect(ports, job.spec.access.ports);
  }

 private:
  void Add(const std::string& address, const std::string& owner, const Access& access) {
    by_address_[address].push_back({owner, access.ports, &access});
  }

  std::deque<Access> parsed_;
  std::map<std::string, std::vector<Claim>> by_address_;
};

struct Surroundings {
  const Config& config;
  Claims claims;
  StringSet backend_addresses;
  StringSet node_addresses;
};

absl::StatusOr<int> FreePriority(JsonView group, bool deny) {
  std::set<int64_t> taken;
  for (const JsonView rule : Property(group, kSecurityRules).Items()) {
    taken.insert(Property(rule, "priority").Integer().value_or(0));
  }
  for (int step = 0; step <= kLastPriority - kFirstPriority; ++step) {
    const int priority = deny ? kLastPriority - step : kFirstPriority + step;
    if (!taken.contains(priority)) return priority;
  }
  return absl::FailedPreconditionError("the security group has no free priority");
}

absl::Status Admit(const SecurityRule& rule, StringSet destinations, Json& group) {
  std::erase_if(destinations, [&](const std::string& address) {
    return absl::StrContains(address, ':') != rule.v6;
  });
  if (destinations.empty()) return absl::OkStatus();
  Json& properties = ChildProperties(group, kSecurityRules, rule.name);
  if (!properties.contains("priority")) {
    HAWSER_ASSIGN_OR_RETURN(const int priority, FreePriority(JsonView(group), rule.deny));
    properties["priority"] = priority;
  }
  Assign(properties, {{"direction", "Inbound"},
                      {"access", rule.deny ? "Deny" : "Allow"},
                      {"protocol", rule.protocol},
                      {"sourcePortRange", "*"}});
  WriteList(properties, kSources, rule.sources);
  WriteList(properties, kPorts, rule.ports, /*plural=*/!rule.deny);
  destinations.merge(ReadList(JsonView(properties), kDestinations));
  WriteList(properties, kDestinations, destinations);
  return absl::OkStatus();
}

// Takes one Service's addresses out of the rules that it no longer wants.
class Pruner {
 public:
  Pruner(const Surroundings& around, const Job& job, const StringSet& destinations)
      : around_(around), job_(job), destinations_(destinations), own_(job.old_addresses) {
    const Access& access = job.spec.access;
    own_.insert(job.addresses.begin(), job.addresses.end());
    own_.insert(access.additional_addresses.begin(), access.additional_addresses.end());
    node_ports_ = job.old_node_ports;
    node_ports_.insert(access.node_ports.begin(), access.node_ports.end());
    for (const SecurityRule& rule : access.rules) {
      if (!job.deleting) wanted_.insert(rule.name);
    }
  }

  void Prune(Json& group) {
    if (Property(JsonView(group), kSecurityRules).Items().empty()) return;
    NameSet emptied;
    // The allow rules show which Nodes' addresses the deny rules may hold for this Service.
    for (const bool deny : {false, true}) {
      for (Json& rule : group["properties"][kSecurityRules]) {
        const JsonView view(rule);
        if (!IsManaged(view) || Same(Property(view, "access").Text(), "Deny") != deny) continue;
        if (PruneRule(rule, deny)) emptied.insert(NameOf(view));
      }
    }
    RemoveChildren(group, kSecurityRules,
                   [&](JsonView rule) { return emptied.contains(NameOf(rule)); });
  }

 private:
  // Returns whether it took the last destination.
  bool PruneRule(Json& rule, bool deny) {
    const JsonView properties = JsonView(rule)["properties"];
    const std::string name = NameOf(JsonView(rule));
    StringSet ports;
    for (const std::string& port : deny ? StringSet() : ReadList(properties, kPorts)) {
      ports.insert(PortKey(properties["protocol"].Text(), port));
    }
    // No two Services have the same node port. A Node that has left is known by nothing else.
    const bool for_nodes = Intersect(ports, node_ports_);
    const bool to_nodes = !job_.spec.access.floating || !job_.old_node_ports.empty();
    StringSet destinations = ReadList(properties, kDestinations);
    const size_t dropped = std::erase_if(destinations, [&](const std::string& address) {
      const bool live_node = around_.node_addresses.contains(address);
      if (for_nodes && (to_nodes || live_node) && !own_.contains(address)) nodes_.insert(address);
      const bool node = (for_nodes || deny) && nodes_.contains(address);
      if (!node && !own_.contains(address)) return false;
      const bool needed =
          destinations_.contains(address) || (live_node && !job_.spec.access.floating);
      if (needed && wanted_.contains(name)) return false;
      return !around_.claims.Keep(job_, address, name, ports) &&
             !(node && (live_node || job_.deleting) &&
               around_.claims.Keep(job_, kAnyNode, name, ports));
    });
    if (dropped > 0) WriteList(rule["properties"], kDestinations, destinations);
    return dropped > 0 && destinations.empty();
  }

  const Surroundings& around_;
  const Job& job_;
  const StringSet& destinations_;
  StringSet own_;
  StringSet node_ports_;
  StringSet nodes_;
  NameSet wanted_;
};

absl::Status EditSecurityGroup(const Surroundings& around, const Job& job, Json& group) {
  if (group.is_null()) {
    return job.deleting ? absl::OkStatus()
                        : absl::FailedPreconditionError("the security group is gone");
  }
  StringSet destinations;
  if (!job.deleting) {
    const Access& access = job.spec.access;
    destinations = access.additional_addresses;
    for (const std::string& address : access.floating
                                          ? StringSet(job.addresses.begin(), job.addresses.end())
                                          : around.backend_addresses) {
      const auto of_family = [&](const Family& family) {
        return family.v6 == absl::StrContains(address, ':');
      };
      if (absl::c_any_of(job.spec.families, of_family)) destinations.insert(address);
    }
    for (const SecurityRule& rule : access.rules)
      HAWSER_RETURN_IF_ERROR(Admit(rule, destinations, group));
    ApplyTags(around.config, group);
    RetryIfFailed(group);
  }
  Pruner(around, job, destinations).Prune(group);
  return absl::OkStatus();
}

std::string SecurityGroupId(const Config& config) {
  return NetworkId(config, config.security_group_group,
                   "networkSecurityGroups/" + config.security_group);
}

}  // namespace

absl::StatusOr<Workspace::Resource> GetSecurityGroup(Round& round) {
  if (round.config.security_group.empty()) return std::make_shared<const Json>();
  return round.azure.Get(SecurityGroupId(round.config));
}

void SyncSecurityGroup(Round& round) {
  if (round.config.security_group.empty()) return;
  const auto balancers = BalancersOrFail(round);
  Surroundings around = {round.config, Claims(round, balancers)};
  for (const pb::Node& node : *round.nodes) {
    for (const pb::NodeAddress& entry : node.addresses()) {
      if (entry.type() != pb::NODE_ADDRESS_TYPE_INTERNAL_IP) continue;
      around.node_addresses.insert(entry.address());
    }
    if (!IsBackend(round.config, node) || node.undecided()) continue;
    for (const bool v6 : {false, true}) around.backend_addresses.insert(InternalAddress(node, v6));
  }
  around.backend_addresses.erase("");
  Write write = {.id = SecurityGroupId(round.config)};
  for (Job* job : round.jobs) {
    write.edits.push_back(job->MakeEdit(
        [&around, job](Json& group) { return EditSecurityGroup(around, *job, group); }));
  }
  round.azure.Commit(std::vector{write});
}

}  // namespace hawser::azure
