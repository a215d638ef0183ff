#include "test/plugins/aws/load_balancers/model.h"

#include <memory>
#include <variant>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

#include "hawser/base/status.h"
#include "hawser/server/call_context.h"
#include "plugins/aws/load_balancers/classic/diff_listeners.h"
#include "plugins/aws/load_balancers/network/subnets.h"
#include "plugins/aws/load_balancers/removal/diff.h"
#include "plugins/aws/load_balancers/security_groups/diff.h"
#include "plugins/aws/load_balancers/v2/diff.h"

namespace hawser::aws::lb {
namespace {

void Overwrite(StringMap& map, const StringMap& entries) {
  for (const auto& [key, value] : entries) map[key] = value;
}

template <typename Set>
void InsertNew(Set& set, const Set& items) {
  for (const auto& item : items) EXPECT_TRUE(set.insert(item).second);
}

template <typename Set, typename Keys>
void EraseExisting(Set& set, const Keys& keys) {
  for (const auto& key : keys) EXPECT_EQ(set.erase(key), 1);
}

StringSet ExistingGroups(const Model& model, const std::vector<std::string>& ids) {
  for (const std::string& id : ids) EXPECT_TRUE(model.groups.contains(id)) << id;
  return {ids.begin(), ids.end()};
}

struct GroupEffect {
  void operator()(const groups::Create& op) const {
    EXPECT_FALSE(m.groups.contains(op.name));
    m.groups[op.name] = {op.name, op.name, op.tags, true, true};
  }
  void operator()(const groups::Delete& op) const {
    EXPECT_FALSE(m.elb.balancer && m.elb.balancer->groups.contains(op.group));
    EXPECT_FALSE(m.elbv2.balancer && m.elbv2.balancer->groups.contains(op.group));
    for (const auto& [id, group] : m.groups) EXPECT_FALSE(HasRuleFrom(group, op.group)) << id;
    EXPECT_EQ(m.groups.erase(op.group), 1);
  }
  void operator()(const groups::AddTags& op) const {
    Overwrite(m.groups.at(op.group).tags, op.tags);
  }
  void operator()(const groups::Authorize& op) const {
    InsertNew(m.groups.at(op.group).rules, op.rules);
  }
  void operator()(const groups::Revoke& op) const {
    for (const auto& rule : op.rules) EXPECT_EQ(m.groups.at(op.group).rules.erase(rule.first), 1);
  }
  void operator()(const groups::SyncNodeRules& op) const {
    const RuleEdit edit = DiffNodeRules(op.group, m.groups.at(op.group).rules, op.intent, {});
    (*this)(groups::Revoke{op.group, edit.revoke});
    (*this)(groups::Authorize{op.group, edit.authorize});
  }
  Model& m;
};

struct ClassicEffect {
  void operator()(const classic::Create& op) const {
    EXPECT_FALSE(m.elb.balancer.has_value());
    m.elb = {classic::Balancer{.internal = op.internal,
                               .subnets = {op.subnets.begin(), op.subnets.end()},
                               .groups = ExistingGroups(m, op.groups)},
             classic::DefaultAttributes(), op.tags};
    for (const auto& listener : op.listeners) (*this)(classic::CreateListener{listener});
  }
  void operator()(const classic::Delete& /*op*/) const { m.elb = {}; }
  void operator()(const classic::AttachSubnets& op) const {
    InsertNew(lb().subnets, op.subnets);
    StringSet zones;
    for (const auto& id : lb().subnets) InsertNew(zones, {FindSubnet(*m.around.subnets, id)->zone});
  }
  void operator()(const classic::DetachSubnets& op) const {
    EraseExisting(lb().subnets, op.subnets);
    EXPECT_FALSE(lb().subnets.empty());
  }
  void operator()(const classic::SetGroups& op) const {
    lb().groups = ExistingGroups(m, op.groups);
  }
  void operator()(const classic::CreateListener& op) const {
    InsertNew(lb().listeners, {{op.listener.port, op.listener}});
  }
  void operator()(const classic::DeleteListener& op) const {
    EXPECT_EQ(lb().listeners.erase(op.port), 1);
    lb().listener_policies.erase(op.port);
  }
  void operator()(const classic::SetCertificate& op) const {
    lb().listeners.at(op.port).certificate = op.certificate;
  }
  void operator()(const classic::CreatePolicy& op) const { InsertNew(lb().policies, {op.name}); }
  void operator()(const classic::SetListenerPolicies& op) const {
    EXPECT_TRUE(lb().listeners.contains(op.port) && Minus(op.policies, lb().policies).empty());
    lb().listener_policies[op.port] = op.policies;
  }
  void operator()(const classic::SetBackendPolicies& op) const {
    EXPECT_TRUE(Minus(op.policies, lb().policies).empty());
    lb().backend_policies[op.instance_port] = op.policies;
    if (op.policies.empty()) lb().backend_policies.erase(op.instance_port);
  }
  void operator()(const classic::SetAttributes& op) const { m.elb.attributes = op.attributes; }
  void operator()(const classic::SetHealthCheck& op) const { lb().health = op.health; }
  void operator()(const classic::AddTags& op) const { Overwrite(m.elb.tags.value(), op.tags); }
  void operator()(const classic::RemoveTags& op) const {
    EraseExisting(m.elb.tags.value(), op.keys);
  }
  void operator()(const classic::Register& op) const { InsertNew(lb().instances, op.instances); }
  void operator()(const classic::Deregister& op) const {
    EraseExisting(lb().instances, op.instances);
  }
  [[nodiscard]] classic::Balancer& lb() const { return m.elb.balancer.value(); }
  Model& m;
};

v2::ListenerSettings WithDefaultPolicy(v2::ListenerSettings settings) {
  if (!settings.certificate.empty() && settings.ssl_policy.empty()) {
    settings.ssl_policy = "ELBSecurityPolicy-2016-08";
  }
  return settings;
}

struct V2Effect {
  void operator()(const v2::Create& op) const {
    EXPECT_FALSE(m.elbv2.balancer.has_value());
    m.elbv2.balancer = {.arn = "arn:lb",
                        .type = op.type,
                        .internal = op.internal,
                        .subnets = op.subnets,
                        .groups = ExistingGroups(m, op.groups)};
    m.elbv2.attributes.emplace();
    m.elbv2.tags["arn:lb"] = op.tags;
  }
  void operator()(const v2::Delete& /*op*/) const {
    m.elbv2.balancer.reset();
    m.elbv2.listeners.clear();
  }
  void operator()(const v2::SetSubnets& op) const { lb().subnets = op.subnets; }
  void operator()(const v2::SetGroups& op) const {
    EXPECT_FALSE(lb().groups.empty());
    lb().groups = ExistingGroups(m, op.groups);
  }
  void operator()(const v2::SetAttributes& op) const {
    Overwrite(m.elbv2.attributes.value(), op.attributes);
  }
  void operator()(const v2::CreateListener& op) const {
    const std::string arn = absl::StrCat("arn:", op.settings.port);
    InsertNew(m.elbv2.listeners,
              {{op.settings.port, {arn, WithDefaultPolicy(op.settings), {tg(op).arn}}}});
    m.elbv2.tags[arn] = op.tags;
  }
  void operator()(const v2::ModifyListener& op) const {
    m.elbv2.listeners.at(op.settings.port) = {op.arn, WithDefaultPolicy(op.settings), {tg(op).arn}};
  }
  void operator()(const v2::DeleteListener& op) const {
    EXPECT_EQ(std::erase_if(m.elbv2.listeners, [&](auto& it) { return it.second.arn == op.arn; }),
              1);
  }
  void operator()(const v2::CreateTargetGroup& op) const {
    const std::string& name = op.target_group;
    const v2::ObservedGroup group{
        {name, "arn:" + name, "vpc-1", op.key, op.health}, {}, StringMap(), true};
    InsertNew(m.elbv2.target_groups, {{name, group}});
    m.elbv2.tags[group.arn] = op.tags;
  }
  void operator()(const v2::SetHealthCheck& op) const {
    const int timeout = op.health.timeout == 0 ? tg(op).health.timeout : op.health.timeout;
    tg(op).key = op.key;
    tg(op).health = op.health;
    tg(op).health.timeout = timeout;
  }
  void operator()(const v2::SetTargetGroupAttributes& op) const {
    Overwrite(tg(op).attributes.value(), op.attributes);
  }
  void operator()(const v2::DeleteTargetGroup& op) const {
    for (const auto& it : m.elbv2.listeners) EXPECT_NE(it.second.target_groups[0], tg(op).arn);
    m.elbv2.target_groups.erase(op.target_group);
  }
  void operator()(const v2::Register& op) const { InsertNew(tg(op).targets, op.targets); }
  void operator()(const v2::Deregister& op) const { EraseExisting(tg(op).targets, op.targets); }
  void operator()(const v2::AddTags& op) const { Overwrite(m.elbv2.tags.at(op.arn), op.tags); }
  void operator()(const v2::RemoveTags& op) const {
    EraseExisting(m.elbv2.tags.at(op.arn), op.keys);
  }
  [[nodiscard]] v2::Balancer& lb() const { return m.elbv2.balancer.value(); }
  [[nodiscard]] v2::ObservedGroup& tg(const auto& op) const {
    return m.elbv2.target_groups.at(op.target_group);
  }
  Model& m;
};

struct Effect {
  void operator()(const groups::Operation& op) const { std::visit(GroupEffect{m}, op); }
  void operator()(const classic::Operation& op) const { std::visit(ClassicEffect{m}, op); }
  void operator()(const v2::Operation& op) const { std::visit(V2Effect{m}, op); }
  Model& m;
};

template <typename Observed>
Observed InSurroundings(Observed observed, const Model& model) {
  observed.around = model.around;
  observed.around.groups = std::make_shared<SecurityGroups>(model.groups);
  return observed;
}

}  // namespace

absl::StatusOr<Plan> Model::PlanEnsure(const pb::Service& service) const {
  Notices notices;
  HAWSER_ASSIGN_OR_RETURN(const AnySpec spec, Parse(service, settings, "kubernetes", notices));
  if (const auto* old = std::get_if<classic::Spec>(&spec)) {
    return classic::Diff(*old, InSurroundings(elb, *this));
  }
  return v2::Diff(std::get<v2::Spec>(spec), InSurroundings(elbv2, *this));
}

absl::StatusOr<Plan> Model::PlanDelete(const pb::Service& service) const {
  removal::Observed observed{.classic = elb.balancer,
                             .v2 = elbv2.balancer,
                             .groups = std::make_shared<SecurityGroups>(groups)};
  for (const auto& [name, group] : elbv2.target_groups) {
    if (group.ours) observed.target_groups.push_back(static_cast<const v2::TargetGroup&>(group));
  }
  return removal::Diff(ParseForDeletion(service, settings, "kubernetes"), observed);
}

absl::Status Model::Run(const Plan& plan, Failure failure) {
  sdk::CallContext context;
  return cloud::RunPlan(context, plan, [&](const Step& step) {
    const bool fails = failure.step-- == 0;
    if (!fails || failure.takes_effect) std::visit(Effect{*this}, step.operation);
    return fails ? absl::UnavailableError("injected") : absl::OkStatus();
  });
}

Plan Model::Ensure(const pb::Service& service) {
  Plan plan = PlanEnsure(service).value();
  EXPECT_EQ(Run(plan, {}), absl::OkStatus());
  return plan;
}

Plan Model::Delete(const pb::Service& service) {
  Plan plan = PlanDelete(service).value();
  EXPECT_EQ(Run(plan, {}), absl::OkStatus());
  return plan;
}

std::string Model::Dump() const {
  std::string text;
  for (const auto& [id, group] : groups) {
    absl::StrAppend(&text, "group ", id, "\n");
    for (const auto& rule : group.rules) text += RuleText(rule.first, "") + "\n";
  }
  if (const auto& lb = elb.balancer) {
    absl::StrAppend(&text, "classic ", Listed(lb->subnets), "; ", Listed(lb->groups), "; ",
                    Listed(lb->instances), "; ", lb->health.target, " ", lb->health.interval, "; ",
                    Listed(elb.attributes.value()), "\n");
    for (const auto& [port, it] : lb->listeners) {
      absl::StrAppend(&text, classic::ListenerText(it), " ", it.certificate, "\n");
    }
    for (const auto& [port, it] : lb->backend_policies)
      absl::StrAppend(&text, port, Listed(it), "\n");
  }
  if (const auto& lb = elbv2.balancer) {
    absl::StrAppend(&text, lb->type, " ", Listed(lb->groups), "\n");
    for (const auto& it : lb->subnets) absl::StrAppend(&text, it.subnet, "\n");
  }
  for (const auto& [port, it] : elbv2.listeners) {
    absl::StrAppend(&text, port, it.settings.protocol, it.settings.certificate, it.target_groups[0],
                    "\n");
  }
  for (const auto& [name, group] : elbv2.target_groups) {
    absl::StrAppend(&text, name, " probes ", group.health.port, group.health.path, "\n");
    for (const auto& it : group.targets) absl::StrAppend(&text, it.id, ":", it.port, "\n");
  }
  return text;
}

}  // namespace hawser::aws::lb
