#pragma once

#include <cstddef>
#include <string>

#include "hawser/base/task.h"
#include "host/kube/client/rest_client.h"
#include "host/kube/model/api.h"

namespace hawser::kube {

// The real Api. Destroying it cancels its requests and leaves their futures unset.
class RestApi final : public Api {
 public:
  explicit RestApi(RestClient& client) : client_(client) {}

  Future<absl::StatusOr<ResourceVersion>> Patch(const ObjectRef& object, Subresource subresource,
                                                std::string patch) override;
  Future<absl::Status> Delete(const ObjectRef& object, ResourceVersion version) override;

  [[nodiscard]] size_t patches_under_way() const { return patches_under_way_; }

 private:
  Task<absl::StatusOr<ResourceVersion>> SendPatch(Request request);
  Task<absl::Status> SendDelete(Request request);

  RestClient& client_;
  size_t patches_under_way_ = 0;
  TaskGroup tasks_;
};

// How the API names a Kind.
struct KindNames {
  const char* kind;
  const char* api_version;
  const char* group;
  const char* resource;
};
KindNames NamesOf(Kind kind);

}  // namespace hawser::kube
