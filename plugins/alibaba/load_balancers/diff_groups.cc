// Server groups, and the backends in them.
#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/cloud/paging.h"
#include "plugins/alibaba/load_balancers/diff.h"

namespace hawser::alibaba::lb {
namespace {

struct ServerVerb {
  const char* field;
  const char* classic_action;
  const char* action;
  Write::Role role;
};

constexpr ServerVerb kAddServers = {"added", "AddVServerGroupBackendServers",
                                    "AddServersToServerGroup", Write::Role::kAddsServers};
constexpr ServerVerb kRemoveServers = {"removed", "RemoveVServerGroupBackendServers",
                                       "RemoveServersFromServerGroup",
                                       Write::Role::kRemovesServers};
constexpr ServerVerb kUpdateServers = {"changed", "SetVServerGroupAttribute",
                                       "UpdateServerGroupServersAttribute", Write::Role::kOther};

Fields ServerParameters(const Identity& identity, const std::vector<Server>& servers,
                        bool removal) {
  cloud::Json list = cloud::Json::array();
  for (const Server& server : servers) {
    cloud::Json item = {{"ServerId", server.id}, {"Port", server.port}};
    if (server.type != "ecs" && !server.ip.empty()) item["ServerIp"] = server.ip;
    if (identity.classic()) {
      item["Type"] = server.type;
    } else {
      item["ServerType"] = absl::AsciiStrToUpper(server.type.substr(0, 1)) +
                           server.type.substr(!server.type.empty());
    }
    if (!removal) {
      item["Weight"] = server.weight;
      item["Description"] = server.description;
    }
    list.push_back(std::move(item));
  }
  if (identity.classic()) return {{"BackendServers", cloud::DumpJson(list)}};
  return Fields::Of({{"Servers", std::move(list)}});
}

// Plans the writes to one group.
struct GroupWriter {
  [[nodiscard]] Write To(std::string action, Fields parameters = {}) const {
    return {identity.dialect().product,
            std::move(action),
            std::move(parameters),
            {{identity.dialect().group_id, symbol}}};
  }

  void Servers(const ServerVerb& verb, const std::vector<Server>& servers) const {
    const bool removal = verb.role == Write::Role::kRemovesServers;
    const size_t most = identity.kind == Kind::kNetwork ? per_call : std::min<size_t>(per_call, 40);
    for (const std::vector<Server>& chunk : cloud::Chunks(servers, most)) {
      Write write = To(identity.classic() ? verb.classic_action : verb.action,
                       ServerParameters(identity, chunk, removal));
      write.role = verb.role;
      StringSet names;
      for (const Server& server : chunk) {
        names.insert(absl::StrCat(server.type == "eni" ? server.ip : server.id, ":", server.port,
                                  removal ? "" : absl::StrCat(" (weight ", server.weight, ")")));
      }
      plan.Update(identity.dialect().group, name, std::move(write))
          .Field(verb.field, "", cloud::FirstFew(names))
          .InLane(symbol);
    }
  }

  const Identity& identity;
  std::string name;
  // Also its lane.
  std::string symbol;
  size_t per_call;
  Plan& plan;
};

void DiffServers(const Spec& spec, const GroupBackends& backends, const std::vector<Server>& actual,
                 const GroupWriter& writer) {
  std::map<Server::Key, Server> missing;
  for (const Server& server : backends.servers) missing.emplace(server.key(), server);
  std::vector<Server> stale;
  std::vector<Server> changed;
  for (const Server& server : actual) {
    auto wanted = missing.extract(server.key());
    if (server.leaving && !wanted.empty()) {
      writer.plan.problem.Update(sdk::Pending(server.id + " is still draining", absl::Seconds(5)));
    }
    if (server.leaving || !spec.Owns(server.description)) continue;
    if (wanted.empty()) {
      if (!backends.tolerated.contains(server.key())) stale.push_back(server);
      continue;
    }
    Server& update = wanted.mapped();
    if (spec.backends.keep_weights) update.weight = server.weight;
    if (update.weight != server.weight || update.description != server.description) {
      changed.push_back(update);
    }
  }
  std::vector<Server> added;
  for (const auto& [key, server] : missing) added.push_back(server);
  writer.Servers(kAddServers, added);
  if (backends.only_add) return;
  writer.Servers(kRemoveServers, stale);
  writer.Servers(kUpdateServers, changed);
}

void CreateGroup(const Facts& facts, const GroupSpec& wanted, const GroupWriter& writer) {
  const Spec& spec = facts.spec;
  Write write = ToBalancer(spec, "CreateVServerGroup", {{"VServerGroupName", wanted.name}});
  Fields settings;
  if (!spec.classic()) {
    if (spec.kind == Kind::kApplication) {
      settings = {{"HealthCheckConfig.HealthCheckEnabled", "false"},
                  {"StickySessionConfig.StickySessionEnabled", "false"}};
    }
    settings = WithoutDormant(settings.With(wanted.settings), {}).With(wanted.fixed);
    Fields place = {{"ServerGroupName", wanted.name}, {"VpcId", facts.config.vpc_id}};
    std::string resource_group = spec.settings.Text("ResourceGroupId");
    if (resource_group.empty()) resource_group = facts.config.resource_group_id;
    if (!resource_group.empty()) place["ResourceGroupId"] = resource_group;
    write = {spec.dialect().product, "CreateServerGroup",
             settings.With(place).WithTags(spec.OwnershipTags())};
  }
  write.yields = writer.symbol;
  writer.plan.Create(spec.dialect().group, wanted.name, std::move(write))
      .Fields({}, settings)
      .InLane(writer.symbol);
}

void UpdateGroup(const GroupSpec& wanted, const Group& group, const GroupWriter& writer) {
  Fields settings = WithoutDormant(wanted.settings, group.fields);
  const Fields changed = Changed(settings, group.fields);
  if (changed.empty() || !group.ours) return;
  // An ALB wants a feature's switch with any of its settings.
  for (const auto& [object, feature] : {std::pair("HealthCheckConfig", ".HealthCheckEnabled"),
                                        {"StickySessionConfig", ".StickySessionEnabled"}}) {
    const std::string field = absl::StrCat(object, feature);
    if (!settings.Under(object).empty()) settings.emplace(field, group.fields.Text(field));
  }
  // Outside the group's lane, so that a refused setting does not hold back its backends.
  writer.plan.Update("ServerGroup", group.name, writer.To("UpdateServerGroupAttribute", settings))
      .Fields(group.fields, changed);
}

}  // namespace

void DiffGroups(const Facts& facts, Plan& plan) {
  const Spec& spec = facts.spec;
  StringSet seen;
  for (const GroupSpec& wanted : spec.groups) {
    if (!seen.insert(wanted.key()).second) continue;
    const GroupWriter writer = {spec, wanted.key(), "group " + wanted.key(), facts.servers_per_call,
                                plan};
    const Group* group = FindGroup(spec, facts.observed, wanted);
    if (group == nullptr) {
      CreateGroup(facts, wanted, writer);
    } else {
      plan.ids[writer.symbol] = group->id;
      UpdateGroup(wanted, *group, writer);
    }
    DiffServers(spec, facts.backends.groups.at(wanted.key()),
                group == nullptr ? std::vector<Server>() : group->servers, writer);
  }
}

void RetireGroups(const Identity& identity, const Observed& observed, const StringSet& keep,
                  const StringSet& in_use, size_t servers_per_call, Plan& plan) {
  // Any listener that failed to move may still need its old group.
  StringSet listener_lanes = {"listeners"};
  for (const Plan::Step& step : plan.steps) {
    if (step.lane.starts_with("listener")) listener_lanes.insert(step.lane);
  }
  const size_t first = plan.steps.size();
  for (const Group& group : observed.groups) {
    if (keep.contains(group.id)) continue;
    const GroupWriter writer = {identity, group.name, "retired " + group.id, servers_per_call,
                                plan};
    plan.ids[writer.symbol] = group.id;
    std::vector<Server> ours;
    bool foreign = false;
    for (const Server& server : group.servers) {
      foreign |= !identity.Owns(server.description);
      if (identity.Owns(server.description) && !server.leaving) ours.push_back(server);
    }
    if (group.ours && !foreign && !group.used_elsewhere && !in_use.contains(group.id)) {
      plan.Delete(identity.dialect().group, group.name,
                  writer.To(absl::StrCat("Delete", identity.dialect().group)))
          .InLane(writer.symbol);
    } else {
      writer.Servers(kRemoveServers, ours);
    }
  }
  for (size_t index = first; index < plan.steps.size(); ++index) {
    plan.steps[index].after.assign(listener_lanes.begin(), listener_lanes.end());
  }
}

}  // namespace hawser::alibaba::lb
