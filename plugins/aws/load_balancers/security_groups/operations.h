// The writes that change security groups. Until a managed group exists, a plan has its name
// wherever it needs its id.
#pragma once

#include <string>
#include <variant>

#include "plugins/aws/load_balancers/api/types.h"
#include "plugins/aws/load_balancers/security_groups/node_rules.h"
#include "plugins/aws/load_balancers/security_groups/rules.h"

namespace hawser::aws::lb::groups {

struct Create {
  std::string name;
  std::string description;
  StringMap tags;
};
struct Delete {
  std::string group;
};
struct AddTags {
  std::string group;
  StringMap tags;
};
struct Authorize {
  std::string group;
  Rules rules;
};
struct Revoke {
  std::string group;
  Rules rules;
};
// For a group that Services share. It is read and compared again under its lock, so this step finds
// its own changes, which may be none.
struct SyncNodeRules {
  std::string group;
  RuleIntent intent;
};

using Operation = std::variant<Create, Delete, AddTags, Authorize, Revoke, SyncNodeRules>;

}  // namespace hawser::aws::lb::groups
