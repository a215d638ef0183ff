// The writes of a load balancer's plan, and how they are made.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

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

// OK if the load balancer takes writes. Otherwise pending, or a failure that says what to do.
absl::Status CheckActive(const Balancer& balancer, absl::Time now);

// Fills in `plan.address` if a step yields it. `balancer_id` is empty if there is none yet.
absl::Status Apply(Client& client, sdk::CallContext& context, const std::string& balancer_id,
                   Plan& plan);

}  // namespace hawser::openstack::lb
