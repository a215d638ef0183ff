// Pool membership that is written on the member: an interface, a scale set, or an instance of one.
#pragma once

#include <string>

#include "absl/status/status.h"

#include "plugins/azure/arm/workspace.h"

namespace hawser::azure {

// The interface or instance that one of a pool's backendIPConfigurations belongs to.
std::string MemberOf(JsonView ip_configuration);

class MemberChanges {
 public:
  void Join(const std::string& member, const std::string& pool_id, bool v6) {
    changes_[member].joins[pool_id] = v6;
  }
  void Leave(const std::string& member, const std::string& pool_id) {
    changes_[member].leaves.insert(pool_id);
  }

  // One write for each member that needs it, scale sets first so that new instances follow them.
  // Members that are gone, or in no state to join, are passed over. Returns the first failure.
  absl::Status Apply(Workspace& azure, sdk::CallContext& context) const;

  struct Wish {
    // Whether it is of IPv6, by the pool's id.
    NameMap<bool> joins;
    NameSet leaves;
  };

 private:
  NameMap<Wish> changes_;
};

}  // namespace hawser::azure
