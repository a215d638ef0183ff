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

// The entries of `wanted` whose meaning differs from that of `actual`'s.
Fields Changed(const Fields& wanted, const Fields& actual);

// `wanted` without the settings of features that will be off. The cloud may not keep those, and
// each sync would then send them again.
Fields WithoutDormant(Fields wanted, const Fields& actual);

struct Outcome {
  absl::Status status;
  StringMap ids;
  // The listeners are in place, and every addition of backends was made.
  bool registered = false;
};

// Runs the plan, or in a dry run lists it. It waits for each of the cloud's jobs.
Outcome Apply(const Cluster& cluster, sdk::CallContext& context, const Identity& identity,
              const Plan& plan);

}  // namespace hawser::alibaba::lb
