#include "plugins/azure/load_balancers/balancers.h"

#include <array>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/text.h"
#include "plugins/azure/load_balancers/pools.h"

namespace hawser::azure {
namespace {

constexpr std::array kFrontendUsers = {kRules, "inboundNatRules", "inboundNatPools",
                                       "outboundRules"};

// The rules of every kind that name the frontend.
std::vector<JsonView> RulesOn(JsonView balancer, const std::string& frontend) {
  const auto names_it = [&](JsonView reference) {
    return Same(LastSegment(IdOf(reference)), frontend);
  };
  std::vector<JsonView> found;
  for (const char* kind : kFrontendUsers) {
    for (const JsonView rule : Property(balancer, kind).Items()) {
      if (names_it(Property(rule, "frontendIPConfiguration")) ||
          absl::c_any_of(Property(rule, kFrontends).Items(), names_it)) {
        found.push_back(rule);
      }
    }
  }
  return found;
}

bool IsV6Frontend(JsonView frontend) {
  return Same(Property(frontend, "privateIPAddressVersion").Text(), "IPv6");
}

// The frontend that serves the family as it is, be it another Service's.
JsonView FittingFrontend(const Job& job, const Family& family, const Place& place,
                         JsonView balancer) {
  for (const JsonView frontend : Property(balancer, kFrontends).Items()) {
    if (!job.spec.internal) {
      if (Same(IdOf(Property(frontend, "publicIPAddress")), place.public_ip_id)) return frontend;
      continue;
    }
    const std::string address = Property(frontend, "privateIPAddress").Text();
    if (!family.requested_address.empty()) {
      if (address == family.requested_address) return frontend;
    } else if (job.Owns(frontend) && IsV6Frontend(frontend) == family.v6) {
      // A change of the config's subnetName moves nothing.
      const bool stays = job.spec.subnet.empty() && Same(NameOf(frontend), family.frontend_name);
      if (stays || Same(IdOf(Property(frontend, "subnet")), place.subnet_id)) return frontend;
    }
  }
  return {};
}

absl::Status MakeFrontend(Round& round, const Job& job, const Family& family, const Place& place,
                          Json& balancer) {
  const std::string& name = family.frontend_name;
  const bool exists = FindChild(JsonView(balancer), kFrontends, name).exists();
  for (const JsonView rule : exists ? RulesOn(JsonView(balancer), name) : std::vector<JsonView>()) {
    if (job.Owns(rule)) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "the Service's address cannot change while the rule ", Quoted(NameOf(rule)), " shares it"));
  }
  if (!job.spec.internal) {
    ChildProperties(balancer, kFrontends, name)["publicIPAddress"] = Reference(place.public_ip_id);
    return absl::OkStatus();
  }
  std::string address = family.requested_address;
  const auto holds_former = [&](JsonView frontend) {
    return round.AddressOf(frontend) == place.former_address;
  };
  if (address.empty() &&
      absl::c_none_of(Property(JsonView(balancer), kFrontends).Items(), holds_former)) {
    address = place.former_address;
  }
  Assign(ChildProperties(balancer, kFrontends, name),
         {{"subnet", Reference(place.subnet_id)},
          {"privateIPAddressVersion", family.v6 ? "IPv6" : "IPv4"},
          {"privateIPAllocationMethod", address.empty() ? "Dynamic" : "Static"},
          {"privateIPAddress", address.empty() ? Json() : Json(address)}});
  if (exists || !round.config.standard_sku) return absl::OkStatus();
  HAWSER_ASSIGN_OR_RETURN(Json zones, round.azure.arm().Zones(round.azure.context()));
  if (!zones.empty()) balancer["properties"][kFrontends].back()["zones"] = std::move(zones);
  return absl::OkStatus();
}

bool Clash(JsonView wanted, JsonView rule) {
  const std::string protocol = Property(rule, "protocol").Text();
  const std::string ours = wanted["protocol"].Text();
  const int64_t port = wanted["frontendPort"].Integer().value_or(0);
  const std::optional<int64_t> single = Property(rule, "frontendPort").Integer();
  const auto first = Property(rule, "frontendPortRangeStart").Integer();
  const auto last = Property(rule, "frontendPortRangeEnd").Integer();
  // Port 0 stands for all, but in a NAT rule with a range.
  const bool covered = first && last ? port == 0 || (*first <= port && port <= *last)
                                     : single && (port == 0 || *single == 0 || *single == port);
  return covered && (Same(protocol, ours) || Same(protocol, "All") || ours == "All");
}

absl::Status AddRules(const Job& job, const Family& family, const Place& place, Json& balancer) {
  for (const JsonView other : RulesOn(JsonView(balancer), place.frontend)) {
    for (const Rule& rule : family.rules) {
      if (job.Owns(other) || !Clash(JsonView(rule.properties), other)) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("port ", cloud::DumpJson(rule.properties["frontendPort"]),
                       " of this address is taken by the rule ", Quoted(NameOf(other))));
    }
  }
  const auto child = [&](const char* kind, const std::string& name) {
    return name.empty() ? Json() : Reference(absl::StrCat(job.balancer_id, "/", kind, "/", name));
  };
  if (!FindChild(JsonView(balancer), kPools, family.pool_name).exists()) {
    ChildProperties(balancer, kPools, family.pool_name);
  }
  for (const auto& [name, probe] : family.probes)
    Assign(ChildProperties(balancer, "probes", name), probe);
  for (const Rule& rule : family.rules) {
    Json wanted = rule.properties;
    wanted.update({{"frontendIPConfiguration", child(kFrontends, place.frontend)},
                   {"backendAddressPool", child(kPools, family.pool_name)},
                   {"probe", child("probes", rule.probe)}});
    Json& properties = ChildProperties(balancer, kRules, rule.name);
    // Rules for all protocols were once made without TCP reset, and work as they are.
    if (!properties.empty() && wanted["protocol"] == "All" &&
        wanted.value("enableTcpReset", false)) {
      wanted.erase("enableTcpReset");
    }
    // A new rule spells out what is false too, and so depends on no default.
    if (properties.empty()) properties = rule.properties;
    Assign(properties, wanted);
  }
  return absl::OkStatus();
}

void RemoveRules(const Job& job, const NameSet& kept, Json& balancer) {
  bool had_rules = false;
  RemoveChildren(balancer, kRules, [&](JsonView rule) {
    if (!job.Owns(rule)) return false;
    had_rules = true;
    return !kept.contains(NameOf(rule));
  });
  NameSet in_use;
  for (const JsonView rule : Property(JsonView(balancer), kRules).Items()) {
    in_use.insert(LastSegment(IdOf(Property(rule, "probe"))));
  }
  RemoveChildren(balancer, "probes", [&](JsonView probe) {
    const bool ours = job.Owns(probe) || (had_rules && Same(NameOf(probe), kSharedProbe));
    return ours && !in_use.contains(NameOf(probe));
  });
}

bool IsRetired(const Round& round, const Job& job, JsonView balancer, JsonView frontend) {
  const std::string name = NameOf(frontend);
  const auto uses_it = [&](const Place& place) { return Same(place.frontend, name); };
  if (Same(IdOf(balancer), job.balancer_id) && absl::c_any_of(job.places, uses_it)) return false;
  if (!job.Owns(frontend)) {
    // The last to leave a shared frontend removes it, unless the Service that made it still has it.
    const std::string address = round.AddressOf(frontend);
    const std::string owner = OwnerOf(frontend);
    if (owner.empty() || !job.old_addresses.contains(address)) return false;
    if (const auto found = round.living.find(owner); found != round.living.end()) {
      const auto& ingress = found->second->ingress();
      const auto has_it = [&](const pb::Ingress& entry) { return entry.ip() == address; };
      if (ingress.empty() || absl::c_any_of(ingress, has_it)) return false;
    }
  }
  const std::vector<JsonView> rules = RulesOn(balancer, name);
  for (const JsonView rule : rules) {
    if (!OwnerOf(rule).empty()) continue;
    job.context->AddWarning("DeletingFrontendIPConfiguration",
                            absl::StrCat("the frontend ", name, " stays, since the rule ",
                                         Quoted(NameOf(rule)), " uses it"));
  }
  return rules.empty();
}

bool HasNothingLeft(const Round& round, JsonView balancer) {
  const auto ours = [&](JsonView pool) {
    return Same(NameOf(pool), round.cluster) || Same(NameOf(pool), round.cluster + "-IPv6");
  };
  return Property(balancer, kFrontends).Items().empty() &&
         Property(balancer, "probes").Items().empty() &&
         absl::c_all_of(Property(balancer, kPools).Items(), ours) &&
         !HasPreconfiguredPools(round.config, IdOf(balancer));
}

// Returns the frontends that it removed: their addresses, by id.
NameMap<std::string> RemoveService(const Round& round, const Job& job, Json& balancer) {
  NameMap<std::string> removed;
  const std::string id = IdOf(JsonView(balancer));
  if (!Same(id, job.balancer_id)) RemoveRules(job, {}, balancer);
  RemoveChildren(balancer, kFrontends, [&](JsonView frontend) {
    if (!IsRetired(round, job, JsonView(balancer), frontend)) return false;
    removed[absl::StrCat(id, "/", kFrontends, "/", NameOf(frontend))] = round.AddressOf(frontend);
    return true;
  });
  if (!removed.empty() && HasNothingLeft(round, JsonView(balancer))) balancer = nullptr;
  return removed;
}

// Plays the removals through on a copy. Returns the job that would delete the load balancer.
Job* RehearseRemovals(Round& round, Json balancer) {
  Job* last = nullptr;
  round.ForEachJob([&](Job& job) {
    if (balancer.is_null()) return absl::OkStatus();
    job.doomed_frontends.merge(RemoveService(round, job, balancer));
    if (balancer.is_null()) last = &job;
    return absl::OkStatus();
  });
  return last;
}

// Anything that touches a frontend which was there before takes its address away.
void MarkDisruption(const Job& job, const Json& before, pb::Change& change) {
  bool moved = change.action() == pb::CHANGE_ACTION_DELETE;
  bool cut = false;
  for (const pb::FieldChange& field : change.fields()) {
    const std::vector<std::string> path = absl::StrSplit(field.field(), '/');
    if (path.size() < 2 || !FindChild(JsonView(before), path[0], path[1]).exists()) continue;
    moved |= path[0] == kFrontends;
    cut |= path[0] == kRules && (path.size() == 2 || path[2] == "backendPort");
    moved |= path[0] == kRules && path.size() == 3 && path[2] == "frontendIPConfiguration";
  }
  change.set_interrupts_traffic(moved || cut);
  change.set_changes_address(moved && !job.deleting);
}

}  // namespace

absl::Status AddService(Round& round, Job& job, Json& balancer) {
  if (balancer.is_null()) {
    balancer = NewResource(round.config);
    balancer["sku"] = {{"name", round.config.sku()}};
  }
  NameSet wanted;
  for (size_t index = 0; index < job.places.size(); ++index) {
    const Family& family = job.spec.families[index];
    Place& place = job.places[index];
    place.frontend = NameOf(FittingFrontend(job, family, place, JsonView(balancer)));
    if (place.frontend.empty()) {
      HAWSER_RETURN_IF_ERROR(MakeFrontend(round, job, family, place, balancer));
      place.frontend = family.frontend_name;
    }
    HAWSER_RETURN_IF_ERROR(AddRules(job, family, place, balancer));
    for (const Rule& rule : family.rules) wanted.insert(rule.name);
  }
  RemoveRules(job, wanted, balancer);
  ApplyTags(round.config, balancer);
  RetryIfFailed(balancer);
  return absl::OkStatus();
}

void AddToBalancers(Round& round) {
  NameMap<std::vector<Edit>> edits;
  round.ForEachJob([&](Job& job) {
    if (job.deleting) return absl::OkStatus();
    Edit edit =
        job.MakeEdit([&round, &job](Json& balancer) { return AddService(round, job, balancer); });
    edit.mark = [&job](const Json& before, pb::Change& change) {
      MarkDisruption(job, before, change);
    };
    edits[job.balancer_id].push_back(std::move(edit));
    return absl::OkStatus();
  });
  round.azure.Commit(std::move(edits));
}

void NoteDoomedFrontends(Round& round) {
  for (const auto& [id, balancer] : BalancersOrFail(round)) RehearseRemovals(round, *balancer);
}

void RemoveFromBalancers(Round& round) {
  NameMap<std::vector<Edit>> edits;
  for (const auto& [id, balancer] : BalancersOrFail(round)) {
    // Azure deletes no load balancer whose pools are still named by their members.
    if (Job* last = RehearseRemovals(round, *balancer)) {
      last->status = EmptyPools(round, *last, JsonView(*balancer));
    }
    for (Job* job : round.jobs) {
      Edit edit = job->MakeEdit([&round, job](Json& edited) {
        if (!edited.is_null()) RemoveService(round, *job, edited);
        return absl::OkStatus();
      });
      edit.mark = [job](const Json& before, pb::Change& change) {
        MarkDisruption(*job, before, change);
      };
      edits[id].push_back(std::move(edit));
    }
  }
  round.azure.Commit(std::move(edits));
}

}  // namespace hawser::azure
