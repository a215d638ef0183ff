// The private link service on a Service's IPv4 frontend.
#pragma once

#include "plugins/azure/load_balancers/round.h"

namespace hawser::azure {

absl::Status EnsurePrivateLink(Round& round, Job& job);
// Deletes those on the job's doomed frontends. One that the cluster did not make is an error.
absl::Status RemovePrivateLinks(Round& round, Job& job);

}  // namespace hawser::azure
