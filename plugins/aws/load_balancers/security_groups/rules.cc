#include "plugins/aws/load_balancers/security_groups/rules.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

namespace hawser::aws::lb {

Permission OnPort(std::string protocol, int port, std::string source) {
  return {std::move(protocol), port, port, std::move(source)};
}

Permission AllTraffic(std::string source) { return {"-1", -1, -1, std::move(source)}; }

Permission PathMtuDiscovery(std::string source) { return {"icmp", 3, 4, std::move(source)}; }

Rules Without(const Rules& rules, const Rules& others) {
  Rules rest = rules;
  std::erase_if(rest, [&](const auto& rule) { return others.contains(rule.first); });
  return rest;
}

Rules Edited(const Rules& rules, const RuleEdit& edit) {
  Rules result = Without(rules, edit.revoke);
  result.insert(edit.authorize.begin(), edit.authorize.end());
  return result;
}

std::string RuleText(const Permission& permission, const std::string& description) {
  std::string text = "all traffic";
  if (permission.protocol != "-1") {
    text = absl::StrCat(permission.protocol, " ", permission.from_port);
    if (permission.to_port != permission.from_port) {
      absl::StrAppend(&text, permission.protocol == "icmp" ? "/" : "-", permission.to_port);
    }
  }
  absl::StrAppend(&text, " from ", permission.source);
  if (!description.empty()) absl::StrAppend(&text, " (", description, ")");
  return text;
}

}  // namespace hawser::aws::lb
