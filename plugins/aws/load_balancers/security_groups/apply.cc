#include "plugins/aws/load_balancers/security_groups/apply.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "plugins/aws/load_balancers/api/errors.h"
#include "plugins/aws/load_balancers/network/observe.h"
#include "plugins/aws/load_balancers/security_groups/diff.h"

namespace hawser::aws::lb::groups {
namespace {

// Not from the survey, which may be older than a neighbour's client rules.
absl::StatusOr<Probes> ReadProbes(const Job& job) {
  HAWSER_ASSIGN_OR_RETURN(const auto groups, job.survey.account().v2.AllTargetGroups(job.context));
  Probes probes;
  for (const v2::TargetGroup& group : groups) {
    for (const std::string& name : group.balancers) probes[name].insert(group.probed_port());
  }
  return probes;
}

}  // namespace

absl::Status Writer::Apply(const Create& create) {
  const auto id = ec2_.CreateGroup(job_.context, create.name, create.description, create.tags);
  if (HasCode(id.status(), {"InvalidGroup.Duplicate"})) {
    return LookAgain("security group " + create.name);
  }
  HAWSER_ASSIGN_OR_RETURN(created_[create.name], id);
  return absl::OkStatus();
}

absl::Status Writer::Apply(const Delete& remove) {
  const absl::Status status = ec2_.DeleteGroup(job_.context, remove.group);
  if (HasCode(status, {"DependencyViolation"})) return StillInUse("security group " + remove.group);
  if (!HasCode(status, {"InvalidGroup.NotFound"})) return status;
  HAWSER_ASSIGN_OR_RETURN(const auto group, ec2_.FindGroup(job_.context, remove.group));
  return group.has_value() ? LookAgain("security group " + remove.group) : absl::OkStatus();
}

absl::Status Writer::Apply(const AddTags& add) {
  return ec2_.AddTags(job_.context, add.group, add.tags);
}

absl::Status Writer::Apply(const Authorize& authorize) {
  const std::string id = Id(authorize.group);
  const absl::Status status = ec2_.Authorize(job_.context, id, authorize.rules);
  if (HasCode(status, {"RulesPerSecurityGroupLimitExceeded"})) {
    return absl::FailedPreconditionError(absl::StrCat(
        "security group ", id, " has no room for ", authorize.rules.size(),
        " more inbound rules; raise the quota of rules per security group, or use fewer ports or "
        "source ranges"));
  }
  // Unless a source is meant, EC2 disowns a group that it has just listed: the group is very new.
  if (HasCode(status, {"InvalidGroup.NotFound"}) &&
      absl::c_none_of(authorize.rules, [](const auto& rule) {
        return absl::StartsWith(rule.first.source, "sg-");
      })) {
    return LookAgain("security group " + id);
  }
  // One rule that exists fails the whole call, as when an earlier attempt's reply was lost.
  if (!HasCode(status, {"InvalidPermission.Duplicate"})) return status;
  HAWSER_ASSIGN_OR_RETURN(const auto group, ec2_.FindGroup(job_.context, id));
  const bool done = group.has_value() && Without(authorize.rules, group->rules).empty();
  return done ? absl::OkStatus() : LookAgain("the rules of security group " + id);
}

absl::Status Writer::Apply(const Revoke& revoke) {
  const absl::Status status = ec2_.Revoke(job_.context, revoke.group, revoke.rules);
  if (!HasCode(status, {"InvalidPermission.NotFound", "InvalidGroup.NotFound"})) return status;
  HAWSER_ASSIGN_OR_RETURN(const auto group, ec2_.FindGroup(job_.context, revoke.group));
  const bool done = !group.has_value() || Without(revoke.rules, group->rules) == revoke.rules;
  return done ? absl::OkStatus() : LookAgain("the rules of security group " + revoke.group);
}

absl::Status Writer::Apply(const SyncNodeRules& sync) {
  HAWSER_ASSIGN_OR_RETURN(const auto lock,
                          job_.survey.memory().LockGroup(job_.context, sync.group));
  std::optional<Rules> rules = job_.survey.RehearsedRules(sync.group);
  if (!rules.has_value()) {
    HAWSER_ASSIGN_OR_RETURN(auto group, ec2_.FindGroup(job_.context, sync.group));
    if (!group.has_value()) {
      if (sync.intent.wanted.empty()) return absl::OkStatus();
      return absl::UnavailableError("the backends have this group, but EC2 does not list it");
    }
    rules = std::move(group->rules);
  }
  HAWSER_ASSIGN_OR_RETURN(const RuleEdit edit, Decide(sync.group, *rules, sync.intent));
  if (job_.context.dry_run()) job_.survey.Rehearse(sync.group, Edited(*rules, edit));
  // In this order a change of ports fits in a full group.
  HAWSER_RETURN_IF_ERROR(Write(pb::CHANGE_ACTION_DELETE, sync.group, edit.revoke));
  return Write(pb::CHANGE_ACTION_CREATE, sync.group, edit.authorize);
}

absl::StatusOr<RuleEdit> Writer::Decide(const std::string& group_id, const Rules& rules,
                                        RuleIntent intent) const {
  intent.wanted = WithIds(intent.wanted);
  for (const std::string& source : std::exchange(intent.released_sources, {})) {
    if (source == group_id || !rules.contains(AllTraffic(source))) continue;
    HAWSER_ASSIGN_OR_RETURN(const bool used, IsGroupUsedElsewhere(job_, source, intent.balancer));
    if (!used) intent.released_sources.insert(source);
  }
  Probes probes;
  if (DependsOnProbes(group_id, rules, intent)) {
    HAWSER_ASSIGN_OR_RETURN(probes, ReadProbes(job_));
  }
  return DiffNodeRules(group_id, rules, intent, probes);
}

absl::Status Writer::Write(pb::ChangeAction action, const std::string& group_id,
                           const Rules& rules) {
  if (rules.empty()) return absl::OkStatus();
  return cloud::MakeChange(job_.context, RuleChange(action, group_id, WithNames(rules)), [&] {
    return action == pb::CHANGE_ACTION_CREATE ? Apply(Authorize{group_id, rules})
                                              : Apply(Revoke{group_id, rules});
  });
}

std::vector<std::string> Writer::Resolve(std::vector<std::string> groups) const {
  for (std::string& group : groups) group = Id(group);
  return groups;
}

std::string Writer::Id(const std::string& group) const {
  const auto found = created_.find(group);
  return found == created_.end() ? group : found->second;
}

Rules Writer::WithIds(const Rules& rules) const {
  Rules result;
  for (const auto& [permission, description] : rules) {
    Permission renamed = permission;
    renamed.source = Id(permission.source);
    result.emplace(std::move(renamed), description);
  }
  return result;
}

// So that a change reads the same as in the dry run, when the group had no id.
Rules Writer::WithNames(const Rules& rules) const {
  Rules result;
  for (const auto& [permission, description] : rules) {
    Permission renamed = permission;
    for (const auto& [name, id] : created_) {
      if (id == permission.source) renamed.source = name;
    }
    result.emplace(std::move(renamed), description);
  }
  return result;
}

}  // namespace hawser::aws::lb::groups
