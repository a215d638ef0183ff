// A diff's result: API calls as plain data.
#pragma once

#include <string>
#include <vector>

#include "hawser/cloud/change_plan.h"
#include "plugins/alibaba/load_balancers/spec.h"

namespace hawser::alibaba::lb {

// The symbols of ids. A group's is "group " and its key, and a listener's "listener " and its name.
inline constexpr char kBalancerSymbol[] = "load balancer";
inline constexpr char kSecurityGroupSymbol[] = "security group";

struct Write {
  enum class Role : uint8_t {
    kOther,
    // Pods' readiness gates wait for these.
    kAddsServers,
    // Run early if the quota stops an addition.
    kRemovesServers,
    // Another vSwitch may stand in for a full one.
    kAnyVSwitch,
  };

  Product product;
  std::string action;
  Fields parameters;
  // Parameters whose values are ids, by symbol: an earlier write may have to yield them.
  StringMap references;
  // The symbol for the id of what this creates.
  std::string yields;
  Role role = Role::kOther;
};

struct Plan : cloud::Plan<Write> {
  // By symbol.
  StringMap ids;
};

}  // namespace hawser::alibaba::lb
