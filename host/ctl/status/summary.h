// From what can be seen of the cluster and the host to the status document, and to its text. Pure.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "host/ctl/json.h"
#include "host/ctl/page.h"
#include "host/kube/model/store.h"

namespace hawser::host::ctl {

struct Observations {
  const kube::Store<kube::Node>& nodes;
  const kube::Store<kube::Service>& services;
  Json leader;    // From LeaderJson().
  Json warnings;  // Warning Events.
  Json host;      // The body of /status, or at least its "plugins"; null if neither is known.
  Json notes = Json::array();  // What could not be seen, and why.
};

// Whether a Lease has a holder who has renewed it in time.
bool IsHeld(const Json& lease, absl::Time now);
// `lease` is null if there is none.
Json LeaderJson(const std::string& key, const Json& lease, absl::Time now);

// It has nothing that changes with time alone, so two can be compared.
Json Summarize(const Observations& seen);

void RenderStatusAt(const Json& status, absl::Time now, Page& page);

}  // namespace hawser::host::ctl
