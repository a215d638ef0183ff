#include "plugins/alibaba/load_balancers/diff.h"

#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"

namespace hawser::alibaba::lb {
namespace {

absl::Status CheckReuse(const Facts& facts) {
  const Spec& spec = facts.spec;
  const auto refuse = [&](absl::string_view cause) {
    return absl::InvalidArgumentError(absl::StrCat("annotation ", AnnotationsTable().Key("id"),
                                                   ": ", QuotedExcerpt(spec.reused_id), " ",
                                                   cause));
  };
  if (!facts.observed.balancer.has_value()) {
    return refuse(absl::StrCat("is no ", spec.dialect().name, " in ", facts.config.region));
  }
  const Balancer& balancer = *facts.observed.balancer;
  if (balancer.tags.contains(kOwnerTag) || balancer.tags.contains(kClusterTag)) {
    return refuse("cannot be reused: its tags say that a cluster made it");
  }
  const std::string address = balancer.fields.Text(spec.classic() ? "Address" : "DNSName");
  if (facts.service.ingress().empty() || spec.show_eips || !spec.hostname.empty()) {
    return absl::OkStatus();
  }
  for (const pb::Ingress& ingress : facts.service.ingress()) {
    const std::string& shown = spec.classic() ? ingress.ip() : ingress.hostname();
    if (shown.empty() || shown == address) return absl::OkStatus();
  }
  return refuse("cannot be reused: the Service has another load balancer's address already");
}

absl::Status CheckSharedGroups(const Facts& facts) {
  for (const GroupSpec& wanted : facts.spec.groups) {
    if (wanted.shared_id.empty()) continue;
    const Group* group = FindGroup(facts.spec, facts.observed, wanted);
    if (group != nullptr && !facts.spec.OwnerOf(group->name).has_value()) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "annotation ", AnnotationsTable().Key("vgroup-port"), ": ", QuotedExcerpt(wanted.shared_id),
        group == nullptr ? " is no server group of this load balancer" : " was made by a cluster"));
  }
  return absl::OkStatus();
}

void DeleteSecurityGroup(const Observed& observed, Plan& plan) {
  if (observed.security_group.empty()) return;
  plan.Delete(
          "SecurityGroup", observed.security_group,
          {Product::kEcs, "DeleteSecurityGroup", {{"SecurityGroupId", observed.security_group}}})
      .InLane("retired security group")
      .After("security");
}

void Unprotect(const Identity& identity, const Balancer& balancer, Plan& plan) {
  const Fields& fields = balancer.fields;
  const bool deletion =
      fields.Is("DeleteProtection", "on") || fields.Is("DeletionProtectionConfig.Enabled", "true");
  const bool console =
      identity.preserve && (fields.Is("ModificationProtectionStatus", "ConsoleProtection") ||
                            fields.Is("ModificationProtectionConfig.Status", "ConsoleProtection"));
  const auto lift = [&](const char* field, Write write) {
    plan.Update("LoadBalancer", balancer.id, std::move(write))
        .Field(field, "on", "off")
        .Essential();
  };
  const auto to = [&](const char* action, const char* name, const char* value) {
    return ToBalancer(identity, action, {{name, value}});
  };
  const bool nlb = identity.kind == Kind::kNetwork;
  if (deletion) {
    lift("DeleteProtection",
         identity.classic() ? to("SetLoadBalancerDeleteProtection", "DeleteProtection", "off")
         : nlb ? to("UpdateLoadBalancerProtection", "DeletionProtectionEnabled", "false")
               : Write{Product::kAlb, "DisableDeletionProtection", {{"ResourceId", balancer.id}}});
  }
  if (console && identity.kind != Kind::kApplication) {
    lift("ModificationProtection",
         to(nlb ? "UpdateLoadBalancerProtection" : "SetLoadBalancerModificationProtection",
            "ModificationProtectionStatus", "NonProtection"));
  }
}

// The load balancer loses its tags last, since they find it again after a failure.
void Preserve(const Identity& identity, const Observed& observed, Plan& plan) {
  Unprotect(identity, *observed.balancer, plan);
  StringSet keys = {kOwnerTag, kClusterTag};
  for (const Group& group : observed.groups) Untag(identity, group.id, true, keys, plan);
  std::erase_if(keys,
                [&](const std::string& key) { return !observed.balancer->tags.contains(key); });
  Untag(identity, observed.balancer->id, false, keys, plan);
}

}  // namespace

absl::StatusOr<Plan> Diff(const Facts& facts) {
  const Spec& spec = facts.spec;
  const Observed& observed = facts.observed;
  if (spec.reused()) {
    HAWSER_RETURN_IF_ERROR(CheckReuse(facts));
    HAWSER_RETURN_IF_ERROR(CheckSharedGroups(facts));
  }
  Plan plan;
  plan.notices = facts.backends.notices;
  HAWSER_RETURN_IF_ERROR(DiffBalancer(facts, plan));
  DiffSecurityGroups(facts, plan);
  DiffGroups(facts, plan);
  HAWSER_ASSIGN_OR_RETURN(const StringSet in_use, DiffListeners(facts, plan));

  // An old group that a listener of the user's forwards to may still carry traffic.
  StringSet keep = in_use;
  for (const GroupSpec& wanted : spec.groups) {
    if (const Group* group = FindGroup(spec, observed, wanted)) keep.insert(group->id);
  }
  for (const Group& group : observed.groups) {
    if (group.used_elsewhere) keep.insert(group.id);
  }
  RetireGroups(spec, observed, keep, in_use, facts.servers_per_call, plan);
  if (spec.source_ranges.empty()) DeleteSecurityGroup(observed, plan);
  if (!facts.backends.invalid.empty()) {
    plan.problem.Update(absl::UnavailableError(
        "no network interface has the address of these Pods, so no backend is removed: " +
        cloud::FirstFew(facts.backends.invalid)));
  }
  return plan;
}

Plan DiffRemoval(const Identity& identity, const Observed& observed, size_t servers_per_call) {
  Plan plan;
  plan.default_lane = "listeners";
  if (observed.balancer.has_value()) plan.ids[kBalancerSymbol] = observed.balancer->id;
  if (observed.balancer.has_value() && !identity.reused()) {
    if (identity.preserve) {
      Preserve(identity, observed, plan);
      return plan;
    }
    Unprotect(identity, *observed.balancer, plan);
    plan.Delete("LoadBalancer", observed.balancer->id, ToBalancer(identity, "DeleteLoadBalancer"))
        .InterruptsTraffic()
        .Essential();
  }
  std::vector<const Listener*> ours;
  StringSet in_use;
  for (const Listener& listener : observed.listeners) {
    if (identity.manages_listeners &&
        identity.Owns(listener.fields.Text(identity.dialect().listener_description))) {
      ours.push_back(&listener);
    } else {
      in_use.insert(listener.fields.Text(identity.dialect().listener_group));
    }
  }
  DeleteListeners(identity, std::move(ours), plan);
  RetireGroups(identity, observed, {}, in_use, servers_per_call, plan);
  // A preserved load balancer that has its own name and has lost its tags still needs the group.
  if (!identity.preserve) DeleteSecurityGroup(observed, plan);
  return plan;
}

}  // namespace hawser::alibaba::lb
