#include "hawser/cloud/load_balancer.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

namespace hawser::cloud {

bool HasFinalizer(const pb::Service& service, absl::string_view finalizer) {
  return absl::c_linear_search(service.finalizers(), finalizer);
}

absl::Status CheckBackendsRemain(size_t remaining, const StringSet& dropped,
                                 absl::string_view problem) {
  if (remaining > 0 || dropped.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(problem, ": ", FirstFew(dropped)));
}

}  // namespace hawser::cloud
