// Rules that the load balancers of every cloud follow.
#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/compare.h"
#include "hawser/cloudprovider/v1/load_balancers.pb.h"
#include "hawser/server/result.h"

namespace hawser::cloud {

bool HasFinalizer(const pb::Service& service, absl::string_view finalizer);

// Call it before backends are dropped because the cloud has no usable instance for them. If none
// is `remaining`, a wrong answer or config is likelier than a cluster with no machines, so the old
// backends must stay: the error is FailedPrecondition, with `problem` and a few of the `dropped`.
// Having none to begin with is no error.
absl::Status CheckBackendsRemain(size_t remaining, const StringSet& dropped,
                                 absl::string_view problem);

}  // namespace hawser::cloud
