#include "host/ctl/plan/ledger.h"

#include <set>
#include <utility>

#include "absl/strings/match.h"

namespace hawser::host::ctl {
namespace {

Json TextOrNull(const std::optional<std::string>& text) {
  return text.has_value() ? Json(*text) : Json();
}

Json FieldJson(const std::string& field, Json from, Json to) {
  return {{"field", field}, {"from", std::move(from)}, {"to", std::move(to)}};
}

Json ClusterChanges(const Ledger::Entry& entry) {
  Json changes = Json::array();
  if (entry.deleted) return changes;
  Fields after = entry.after;
  for (const auto& [field, value] : entry.before) after.try_emplace(field);
  for (const auto& [field, value] : after) {
    const auto before = entry.before.find(field);
    if (before != entry.before.end() && before->second == value) continue;
    // Such a condition would tell of the answer that was made up in the plugin's place.
    if (entry.unplannable && absl::StartsWith(field, "condition hawser/")) continue;
    changes.push_back(FieldJson(field,
                                before == entry.before.end() ? Json() : TextOrNull(before->second),
                                TextOrNull(value)));
  }
  return changes;
}

Json CloudChangeJson(const std::string& plugin, const pb::Change& change) {
  const auto value = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json fields = Json::array();
  for (const pb::FieldChange& field : change.fields()) {
    fields.push_back(FieldJson(field.field(), value(field.from()), value(field.to())));
  }
  const char* action = "update";
  if (change.action() == pb::CHANGE_ACTION_CREATE) action = "create";
  if (change.action() == pb::CHANGE_ACTION_DELETE) action = "delete";
  return {{"plugin", plugin},
          {"action", action},
          {"kind", change.kind()},
          {"name", change.name()},
          {"fields", std::move(fields)},
          {"interruptsTraffic", change.interrupts_traffic()},
          {"changesAddress", change.changes_address()}};
}

// Null if nothing changes.
Json ObjectJson(const Subject& subject, const Ledger::Entry& entry) {
  Json cloud = Json::array();
  std::set<std::string> actions;
  bool interrupts = false;
  bool moves = entry.changes_address;
  for (const auto& [slot, part] : entry.cloud) {
    for (const pb::Change& change : part.changes) {
      cloud.push_back(CloudChangeJson(part.plugin, change));
      actions.insert(TextAt(cloud.back(), {"action"}));
      interrupts |= change.interrupts_traffic();
      moves |= change.changes_address();
    }
  }
  Json cluster = ClusterChanges(entry);
  if (cloud.empty() && cluster.empty() && !entry.deleted) return nullptr;
  std::string action = subject.kind == "Route" && actions.size() == 1 ? *actions.begin() : "update";
  if (entry.created) action = "create";
  if (entry.deleted) action = "delete";
  return {{"kind", subject.kind},      {"name", subject.name},
          {"action", action},          {"cluster", std::move(cluster)},
          {"cloud", std::move(cloud)}, {"interruptsTraffic", interrupts},
          {"changesAddress", moves}};
}

void AddMessages(const Subject& subject, const std::map<std::string, std::string>& messages,
                 Json& list) {
  std::set<std::string> seen;
  for (const auto& [slot, message] : messages) {
    if (!seen.insert(message).second) continue;
    list.push_back({{"kind", subject.kind}, {"name", subject.name}, {"message", message}});
  }
}

}  // namespace

Json Ledger::Document() const {
  // Kinds sort by name into the order in which one thing leads to another: Node, Route, Service.
  Json plan = {{"objects", Json::array()}, {"warnings", Json::array()}, {"errors", Json::array()}};
  for (const auto& [subject, entry] : entries_) {
    if (Json object = ObjectJson(subject, entry); !object.is_null()) {
      plan["objects"].push_back(std::move(object));
    }
    AddMessages(subject, entry.errors, plan["errors"]);
    if (entry.errors.empty() && !entry.deleted)
      AddMessages(subject, entry.warnings, plan["warnings"]);
  }
  return plan;
}

}  // namespace hawser::host::ctl
