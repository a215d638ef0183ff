#include "plugins/aws/load_balancers/security_groups/diff.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"

namespace hawser::aws::lb {
namespace {

constexpr absl::string_view kGroupKind = "SecurityGroup";

absl::Status DiffGroupTags(const CommonSpec& spec, const SecurityGroup& group, Plan& plan) {
  StringMap missing = Differing(spec.cluster_tags, group.tags);
  for (const auto& [key, value] : missing) {
    if (const std::string actual = ValueOf(group.tags, key); !actual.empty()) {
      return absl::FailedPreconditionError(absl::StrCat(
          "security group ", group.name, " (", group.id, ") is not this cluster's: ", "its tag ",
          key, " is \"", actual, "\", not \"", value, "\""));
    }
  }
  StringMap additional = Differing(spec.additional_tags, group.tags);
  if (spec.reconcile_drift) {
    missing.merge(additional);
  } else if (!additional.empty()) {
    plan.drift.push_back(absl::StrCat("the tags of security group ", group.id));
  }
  if (!missing.empty()) {
    plan.Update(kGroupKind, group.name, groups::AddTags{group.id, missing})
        .Field("tags", "", Listed(missing));
  }
  return absl::OkStatus();
}

}  // namespace

std::string NodeGroupLane(const std::string& group_id) { return "rules of " + group_id; }

const SecurityGroup* FindGroupByName(const SecurityGroups& groups, const std::string& name) {
  for (const auto& [id, group] : groups) {
    if (group.name == name) return &group;
  }
  return nullptr;
}

bool HasRuleFrom(const SecurityGroup& group, const std::string& source) {
  return absl::c_any_of(group.rules, [&](const auto& rule) { return rule.first.source == source; });
}

absl::StatusOr<std::string> DiffManagedGroup(const CommonSpec& spec, const ManagedGroup& wanted,
                                             const SecurityGroups& groups, Plan& plan) {
  SecurityGroup group{.id = wanted.name};
  if (const SecurityGroup* existing = FindGroupByName(groups, wanted.name)) {
    group = *existing;
    HAWSER_RETURN_IF_ERROR(DiffGroupTags(spec, group, plan));
  } else {
    plan.Create(kGroupKind, wanted.name,
                groups::Create{wanted.name, wanted.description, spec.GroupTags()})
        .Field("tags", "", Listed(spec.GroupTags()))
        .InLane(kGroupsLane);
  }
  // New ranges first, so that a client in both the old and the new is never shut out. If that
  // fails the old ones still go: a range that was taken away must not stay open.
  if (const Rules missing = Without(wanted.rules, group.rules); !missing.empty()) {
    plan.Create("", "", groups::Authorize{group.id, missing})
        .InLane(NodeGroupLane(group.id))
        .After(kGroupsLane)
        .change = RuleChange(pb::CHANGE_ACTION_CREATE, wanted.name, missing);
  }
  if (const Rules surplus = Without(group.rules, wanted.rules); !surplus.empty()) {
    plan.Delete("", "", groups::Revoke{group.id, surplus}).change =
        RuleChange(pb::CHANGE_ACTION_DELETE, wanted.name, surplus);
  }
  return group.id;
}

std::vector<std::string> WithExtraGroups(std::vector<std::string> first, const CommonSpec& spec) {
  first.insert(first.end(), spec.extra_security_groups.begin(), spec.extra_security_groups.end());
  std::vector<std::string> unique;
  for (std::string& id : first) {
    if (!absl::c_linear_search(unique, id)) unique.push_back(std::move(id));
  }
  return unique;
}

const SecurityGroup* DisposableGroup(const CommonSpec& spec, const SecurityGroups& groups,
                                     const std::string& name) {
  const SecurityGroup* group = FindGroupByName(groups, name);
  if (group == nullptr || !group->owned || group->id == spec.read_only_group) return nullptr;
  const bool listed = absl::c_linear_search(WithExtraGroups(spec.security_groups, spec), group->id);
  return listed ? nullptr : group;
}

void RetireManagedGroup(const CommonSpec& spec, const SecurityGroup& group, bool borrowed,
                        const SecurityGroups& groups, Plan& plan) {
  if (borrowed) {
    plan.notices.push_back(
        {kResourceKept, absl::StrCat("Security group ", group.id, " (", group.name,
                                     ") is not deleted, since something else uses it")});
    return;
  }
  const std::string lane = "retire " + group.id;
  for (const auto& [id, other] : groups) {
    if (!HasRuleFrom(other, group.id)) continue;
    // The balancer's name is left out, so that its other rules stay.
    if (Step* step = DiffNodeGroup(spec, other, {.doomed_source = group.id}, plan)) {
      step->InLane(lane).After(kGroupsLane);
    }
  }
  plan.Delete(kGroupKind, group.name, groups::Delete{group.id}).InLane(lane).After(kGroupsLane);
}

Step* DiffNodeGroup(const CommonSpec& spec, const SecurityGroup& group, RuleIntent intent,
                    Plan& plan, bool recheck) {
  if (!spec.edit_node_groups || group.id == spec.read_only_group) return nullptr;
  if (!recheck && DiffNodeRules(group.id, group.rules, intent, {}).empty()) return nullptr;
  return &plan.Update(kGroupKind, group.id, groups::SyncNodeRules{group.id, std::move(intent)})
              .InLane(NodeGroupLane(group.id));
}

void ForEachNodeGroup(const SecurityGroups& groups, const Backends& backends,
                      absl::FunctionRef<void(const SecurityGroup&, bool has_backends)> visit) {
  for (const std::string& id : backends.groups) {
    // A group that is newer than the listing has no rule of ours yet.
    const auto found = groups.find(id);
    visit(found == groups.end() ? SecurityGroup{.id = id} : found->second, true);
  }
  if (backends.groups_uncertain) return;
  for (const auto& [id, group] : groups) {
    if (!backends.groups.contains(id)) visit(group, false);
  }
}

pb::Change RuleChange(pb::ChangeAction action, absl::string_view group, const Rules& rules) {
  pb::Change change;
  change.set_action(action);
  change.set_kind("SecurityGroupRule");
  change.set_name(std::string(group));
  const bool revokes = action == pb::CHANGE_ACTION_DELETE;
  change.set_interrupts_traffic(revokes);
  for (const auto& [permission, description] : rules) {
    pb::FieldChange& field = *change.add_fields();
    field.set_field("ingress");
    *(revokes ? field.mutable_from() : field.mutable_to()) = RuleText(permission, description);
  }
  return change;
}

}  // namespace hawser::aws::lb
