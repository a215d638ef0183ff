#include "plugins/aws/load_balancers/security_groups/node_rules.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace hawser::aws::lb {
namespace {

constexpr absl::string_view kClientMark = "kubernetes.io/rule/nlb/client=";
constexpr absl::string_view kHealthMark = "kubernetes.io/rule/nlb/health=";
constexpr absl::string_view kMtuMark = "kubernetes.io/rule/nlb/mtu";
constexpr absl::string_view kBackendMark = "hawser/lb=";

bool IsNlbRule(const Rules::value_type& rule) {
  return absl::StartsWith(rule.second, kClientMark) || absl::StartsWith(rule.second, kHealthMark);
}

// The other NLBs that send traffic to this group.
std::set<std::string> Neighbours(const Rules& rules, const std::string& balancer) {
  std::set<std::string> names;
  for (const auto& [permission, description] : rules) {
    if (absl::StartsWith(description, kClientMark)) {
      names.insert(description.substr(kClientMark.size()));
    }
  }
  names.erase(balancer);
  return names;
}

bool MayRevokeHealthRule(int port, const std::string& owner, const RuleIntent& intent,
                         const std::set<std::string>& neighbours, const Probes& probes) {
  if (intent.keep_health_rules) return false;
  const bool inherited = intent.released_probes.contains(port) && !neighbours.contains(owner);
  if (owner != intent.balancer && !inherited) return false;
  return std::none_of(neighbours.begin(), neighbours.end(), [&](const std::string& name) {
    const auto found = probes.find(name);
    return found != probes.end() && found->second.contains(port);
  });
}

Rules UnwantedRules(const std::string& group_id, const Rules& rules, const RuleIntent& intent,
                    const Probes& probes) {
  const std::set<std::string> neighbours = Neighbours(rules, intent.balancer);
  const auto goes = [&](const Permission& permission, const std::string& description) {
    if (permission.source == group_id) return false;
    if (permission.source == intent.doomed_source) return true;
    if (absl::StartsWith(description, kHealthMark)) {
      return MayRevokeHealthRule(permission.from_port, description.substr(kHealthMark.size()),
                                 intent, neighbours, probes);
    }
    if (description.empty()) {
      return permission.protocol == "-1" && intent.released_sources.contains(permission.source);
    }
    return description == ClientRuleDescription(intent.balancer) ||
           description == BackendRuleDescription(intent.balancer);
  };
  Rules unwanted = Without(rules, intent.wanted);
  std::erase_if(unwanted, [&](const auto& rule) { return !goes(rule.first, rule.second); });
  return unwanted;
}

void AddMtuRules(const Rules& rules, RuleEdit& edit) {
  Rules wanted;
  for (const auto& [permission, description] : Edited(rules, edit)) {
    if (absl::StartsWith(description, kClientMark)) {
      wanted.emplace(PathMtuDiscovery(permission.source), kMtuMark);
    }
  }
  for (const auto& rule : Without(rules, wanted)) {
    if (rule.second == kMtuMark) edit.revoke.insert(rule);
  }
  edit.authorize.merge(Without(wanted, rules));
}

}  // namespace

std::string ClientRuleDescription(const std::string& balancer) {
  return absl::StrCat(kClientMark, balancer);
}

std::string HealthRuleDescription(const std::string& balancer) {
  return absl::StrCat(kHealthMark, balancer);
}

std::string BackendRuleDescription(const std::string& balancer) {
  return absl::StrCat(kBackendMark, balancer);
}

bool HasRuleOfBalancer(const Rules& rules, const std::string& balancer) {
  const std::set<std::string> marks = {ClientRuleDescription(balancer),
                                       HealthRuleDescription(balancer),
                                       BackendRuleDescription(balancer)};
  return std::any_of(rules.begin(), rules.end(),
                     [&](const auto& rule) { return marks.contains(rule.second); });
}

RuleEdit DiffNodeRules(const std::string& group_id, const Rules& rules, const RuleIntent& intent,
                       const Probes& probes) {
  RuleEdit edit{.revoke = UnwantedRules(group_id, rules, intent, probes)};
  const bool satisfied = std::any_of(rules.begin(), rules.end(), [&](const auto& rule) {
    return intent.satisfied_by.contains(rule.first.source);
  });
  if (!satisfied) edit.authorize = Without(intent.wanted, rules);
  // Only along with a change of ours, so that a group which is taken over is not tidied.
  if (std::any_of(edit.revoke.begin(), edit.revoke.end(), IsNlbRule) ||
      std::any_of(edit.authorize.begin(), edit.authorize.end(), IsNlbRule)) {
    AddMtuRules(rules, edit);
  }
  return edit;
}

bool DependsOnProbes(const std::string& group_id, const Rules& rules, const RuleIntent& intent) {
  const Rules unwanted = UnwantedRules(group_id, rules, intent, {});
  return !Neighbours(rules, intent.balancer).empty() &&
         std::any_of(unwanted.begin(), unwanted.end(),
                     [](const auto& rule) { return absl::StartsWith(rule.second, kHealthMark); });
}

}  // namespace hawser::aws::lb
