// Inbound rules of security groups, as sets.
#pragma once

#include <compare>
#include <map>
#include <string>

namespace hawser::aws::lb {

// One protocol and port range from one source. EC2 reports all the sources of a range together, but
// this is the unit that it accepts only once, whatever the description.
struct Permission {
  // "tcp", "udp", "icmp", or "-1" for all traffic.
  std::string protocol;
  // For ICMP, the type and the code.
  int from_port = -1;
  int to_port = -1;
  // A CIDR, a prefix list or a security group.
  std::string source;

  auto operator<=>(const Permission&) const = default;
};

// Permissions, each with its description.
using Rules = std::map<Permission, std::string>;

Permission OnPort(std::string protocol, int port, std::string source);
Permission AllTraffic(std::string source);
// ICMP "fragmentation needed", without which path MTU discovery fails.
Permission PathMtuDiscovery(std::string source);

struct RuleEdit {
  Rules revoke;
  Rules authorize;

  [[nodiscard]] bool empty() const { return revoke.empty() && authorize.empty(); }
  bool operator==(const RuleEdit&) const = default;
};

// The rules of `rules` whose permission `others` lacks.
Rules Without(const Rules& rules, const Rules& others);
Rules Edited(const Rules& rules, const RuleEdit& edit);

// "tcp 80 from 10.0.0.0/8 (description)".
std::string RuleText(const Permission& permission, const std::string& description);

}  // namespace hawser::aws::lb
