#pragma once

#include <functional>
#include <string>
#include <utility>

#include "host/kube/model/api.h"

namespace hawser::host {

// Refuses writes unless the host leads at this very moment. A process that was frozen past its
// Lease has work queued when it thaws, ahead of the news that it has lost.
class FencedApi final : public kube::Api {
 public:
  FencedApi(kube::Api& api, std::function<bool()> leading)
      : api_(api), leading_(std::move(leading)) {}

  Future<absl::StatusOr<kube::ResourceVersion>> Patch(const kube::ObjectRef& object,
                                                      kube::Subresource subresource,
                                                      std::string patch) override {
    if (!leading_()) return Future<absl::StatusOr<kube::ResourceVersion>>(NotLeading());
    return api_.Patch(object, subresource, std::move(patch));
  }

  Future<absl::Status> Delete(const kube::ObjectRef& object,
                              kube::ResourceVersion version) override {
    if (!leading_()) return Future<absl::Status>(NotLeading());
    return api_.Delete(object, version);
  }

 private:
  static absl::Status NotLeading() { return absl::UnavailableError("the Lease has run out"); }

  kube::Api& api_;
  const std::function<bool()> leading_;
};

}  // namespace hawser::host
