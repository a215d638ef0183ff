// A diff's result: writes as plain data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hawser/cloud/change_plan.h"
#include "plugins/openstack/api/client.h"
#include "plugins/openstack/load_balancers/state.h"

namespace hawser::openstack::lb {

// A write to Octavia, or the creation of a security group, ends a run as pending, and the next call
// plans again. So no step needs an id that an earlier one yields: only a dry run reaches the steps
// whose id is still empty.
struct Write {
  enum class Verb : uint8_t {
    kCreate,
    kUpdate,
    kDelete,
    kDeleteWithParts,
    // `fields` is the whole list.
    kReplaceMembers,
    // `fields` is the id of the security group.
    kAddGroup,
    kRemoveGroup,
  };

  Verb verb = Verb::kCreate;
  Resource resource;
  std::string id;
  Json fields;
  // For a new floating IP: tried in turn.
  std::vector<std::string> subnet_ids;
  // If set, the cloud's refusal is only a Warning with this reason.
  std::string refusal_warning;
};

struct Plan : cloud::Plan<Write> {
  // The Service's address, once the steps are done. Empty if one of them yields it.
  std::string address;
  // The Service gets a monitor that neither it nor the config asked for.
  bool implies_monitor = false;
};

}  // namespace hawser::openstack::lb
