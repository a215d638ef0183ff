#pragma once

#include <string>

#include "absl/status/statusor.h"

#include "hawser/cloud/keyed_mutex.h"
#include "plugins/gcp/load_balancers/observe.h"

namespace hawser::gcp::lb {

// Observes, diffs and applies. Returns the load balancer's address, which a dry run may not know.
//
// `locks` has a lock for what each kind's Services share. It is held from the reads until the last
// write that concerns those resources, and not at all by a sync that has no such write.
absl::StatusOr<std::string> Converge(sdk::CallContext& context, Goal goal,
                                     cloud::KeyedMutex& locks);

}  // namespace hawser::gcp::lb
