// An NLB's security groups, and the one that enforces its source ranges.
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/cloud/paging.h"
#include "plugins/alibaba/load_balancers/diff.h"

namespace hawser::alibaba::lb {
namespace {

constexpr size_t kRulesPerCall = 100;

// "accept 10.0.0.0/8 at 1".
std::string RuleText(const Fields& rule) {
  const std::string source = rule.Text("SourceCidrIp") + rule.Text("Ipv6SourceCidrIp");
  const absl::StatusOr<Cidr> range = Cidr::Parse(source);
  return absl::StrCat(absl::AsciiStrToLower(rule.Text("Policy")), " ",
                      range.ok() ? range->ToString() : source, " at ", rule.Text("Priority"));
}

void DiffSourceRanges(const Facts& facts, const std::string& name, Plan& plan) {
  const Spec& spec = facts.spec;
  // Here alone the namespace comes first, and an unset cluster id stays empty.
  const std::string& cluster = facts.config.raw_cluster_id;
  const std::string description =
      absl::StrJoin({std::string("k8s"), spec.owner.name_space, spec.owner.service, cluster}, ".");
  if (facts.observed.security_group.empty()) {
    Fields group = {{"SecurityGroupName", name},
                    {"SecurityGroupType", "enterprise"},
                    {"VpcId", facts.config.vpc_id},
                    {"Description", description}};
    if (!facts.config.resource_group_id.empty()) {
      group["ResourceGroupId"] = facts.config.resource_group_id;
    }
    plan.Create("SecurityGroup", name,
                {.product = Product::kEcs,
                 .action = "CreateSecurityGroup",
                 .parameters = group.WithTags({{kOwnerTag, spec.key}, {kClusterTag, cluster}}),
                 .yields = kSecurityGroupSymbol});
  } else {
    plan.ids[kSecurityGroupSymbol] = facts.observed.security_group;
  }

  std::map<std::string, Fields> missing;
  const auto want = [&](const char* policy, const char* priority, bool v4,
                        const std::string& source) {
    const Fields rule = {{"Policy", policy},
                         {"Priority", priority},
                         {v4 ? "SourceCidrIp" : "Ipv6SourceCidrIp", source},
                         {"IpProtocol", "ALL"},
                         {"PortRange", "-1/-1"},
                         {"Description", description}};
    missing[RuleText(rule)] = rule;
  };
  for (const Cidr& range : spec.source_ranges) want("accept", "1", range.is_v4(), range.ToString());
  want("drop", "100", true, "0.0.0.0/0");
  const std::map<std::string, Fields> wanted = missing;
  StringMap stale;
  for (const Fields& rule : facts.observed.rules) {
    const std::string text = RuleText(rule);
    if (rule.Is("IpProtocol", "ALL") && wanted.contains(text)) {
      missing.erase(text);
    } else if (rule.Text("Description") == description) {
      stale[rule.Text("SecurityGroupRuleId")] = text;
    }
  }
  const auto to_group = [](const char* action, Fields parameters) {
    return Write{
        Product::kEcs, action, std::move(parameters), {{"SecurityGroupId", kSecurityGroupSymbol}}};
  };
  for (const auto& chunk : cloud::Chunks(missing, kRulesPerCall)) {
    std::vector<Fields> rules;
    StringSet texts;
    for (const auto& [text, rule] : chunk) {
      rules.push_back(rule);
      texts.insert(text);
    }
    plan.Update("SecurityGroup", name,
                to_group("AuthorizeSecurityGroup", Fields().WithItems("Permissions", rules)))
        .Field("rules", "", cloud::FirstFew(texts));
  }
  for (const auto& chunk : cloud::Chunks(stale, kRulesPerCall)) {
    StringSet ids;
    StringSet texts;
    for (const auto& [id, text] : chunk) {
      ids.insert(id);
      texts.insert(text);
    }
    plan.Update(
            "SecurityGroup", name,
            to_group("RevokeSecurityGroup", {{"SecurityGroupRuleId[]", absl::StrJoin(ids, ",")}}))
        .Field("rules", cloud::FirstFew(texts), "");
  }
}

}  // namespace

void DiffSecurityGroups(const Facts& facts, Plan& plan) {
  const Spec& spec = facts.spec;
  const Observed& observed = facts.observed;
  if (spec.kind != Kind::kNetwork) return;
  plan.default_lane = "security";
  StringSet joined;
  if (observed.balancer.has_value()) {
    for (const std::string& id : observed.balancer->fields.List("SecurityGroupIds[]"))
      joined.insert(id);
  }
  const bool ranges = !spec.source_ranges.empty();
  // Any other group could let in what the ranges keep out.
  StringSet wanted = spec.security_groups.value_or(ranges ? StringSet() : joined);
  wanted.erase(observed.security_group);
  const std::string balancer = observed.balancer.has_value() ? observed.balancer->id : spec.key;
  const auto change = [&](const char* action, const StringSet& ids) -> Plan::Step& {
    return plan.Update("LoadBalancer", balancer,
                       ToBalancer(spec, action, {{"SecurityGroupIds[]", absl::StrJoin(ids, ",")}}));
  };
  if (ranges) {
    const std::string name = "k8s-nlb-" + spec.key;
    DiffSourceRanges(facts, name, plan);
    if (joined.erase(observed.security_group) == 0) {
      change("LoadBalancerJoinSecurityGroup", {})
          .Field("SecurityGroupIds", "", name)
          .operation.references["SecurityGroupIds[]"] = kSecurityGroupSymbol;
    }
  }
  // In this order, it is never without a group.
  if (const StringSet ids = cloud::Minus(wanted, joined); !ids.empty()) {
    change("LoadBalancerJoinSecurityGroup", ids).Field("SecurityGroupIds", "", cloud::Listed(ids));
  }
  if (const StringSet ids = cloud::Minus(joined, wanted); !ids.empty()) {
    change("LoadBalancerLeaveSecurityGroup", ids).Field("SecurityGroupIds", cloud::Listed(ids), "");
  }
  plan.default_lane.clear();
}

}  // namespace hawser::alibaba::lb
