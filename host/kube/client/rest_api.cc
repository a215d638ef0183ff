#include "host/kube/client/rest_api.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

#include "hawser/base/status.h"
#include "host/kube/wire/envelope.h"
#include "host/kube/wire/json.h"
#include "host/kube/wire/objects.h"

namespace hawser::kube {
namespace {

Request RequestFor(Verb verb, const ObjectRef& object, std::string body) {
  const KindNames names = NamesOf(object.kind);
  return {.verb = verb,
          .group = names.group,
          .resource = names.resource,
          .ns = object.ns,
          .name = object.name,
          .body = std::move(body),
          .accept = kMetadataOnly};
}

absl::StatusOr<ResourceVersion> VersionIn(const http::Response& response) {
  if (HasMediaType(response.header("Content-Type"), kProtobuf)) {
    HAWSER_ASSIGN_OR_RETURN(const wire::Envelope envelope, wire::DecodeEnvelope(response.body));
    HAWSER_ASSIGN_OR_RETURN(const absl::string_view version,
                            wire::DecodeResourceVersion(envelope.object));
    return wire::ParseResourceVersion(version);
  }
  HAWSER_ASSIGN_OR_RETURN(const nlohmann::json object, wire::ParseObject(response.body));
  return wire::ParseResourceVersion(wire::TextAt(object, {"metadata", "resourceVersion"}));
}

}  // namespace

KindNames NamesOf(Kind kind) {
  switch (kind) {
    case Kind::kNode:
      return {"Node", "v1", "", "nodes"};
    case Kind::kService:
      return {"Service", "v1", "", "services"};
    case Kind::kPod:
      return {"Pod", "v1", "", "pods"};
    case Kind::kPersistentVolume:
      return {"PersistentVolume", "v1", "", "persistentvolumes"};
    case Kind::kLease:
      break;
  }
  return {"Lease", "coordination.k8s.io/v1", "coordination.k8s.io", "leases"};
}

Future<absl::StatusOr<ResourceVersion>> RestApi::Patch(const ObjectRef& object,
                                                       Subresource subresource, std::string patch) {
  Request request = RequestFor(Verb::kPatch, object, std::move(patch));
  if (subresource == Subresource::kStatus) request.subresource = "status";
  return tasks_.Start(SendPatch(std::move(request)));
}

Future<absl::Status> RestApi::Delete(const ObjectRef& object, ResourceVersion version) {
  nlohmann::json options = {{"kind", "DeleteOptions"}, {"apiVersion", "v1"}};
  options["preconditions"]["uid"] = object.uid;
  if (version.value != 0) options["preconditions"]["resourceVersion"] = absl::StrCat(version.value);
  return tasks_.Start(SendDelete(RequestFor(Verb::kDelete, object, wire::Dump(options))));
}

Task<absl::StatusOr<ResourceVersion>> RestApi::SendPatch(Request request) {
  const std::string what = request.Describe();
  ++patches_under_way_;
  const absl::StatusOr<http::Response> response = co_await client_.Do(std::move(request));
  --patches_under_way_;
  if (!response.ok()) co_return response.status();
  const absl::StatusOr<ResourceVersion> version = VersionIn(*response);
  HAWSER_CO_RETURN_IF_ERROR(Annotate(version.status(), absl::StrCat(what, ": the reply")));
  co_return version;
}

Task<absl::Status> RestApi::SendDelete(Request request) {
  const absl::StatusOr<http::Response> response = co_await client_.Do(std::move(request));
  co_return response.status();
}

}  // namespace hawser::kube
