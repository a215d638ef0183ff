#include "host/kube/watch/whole_object_cache.h"

#include <utility>

#include "absl/strings/numbers.h"

#include "hawser/base/status.h"
#include "host/kube/wire/json.h"

namespace hawser::kube {

absl::StatusOr<WholeObject> WholeObjectCache::Read(absl::string_view text) const {
  HAWSER_ASSIGN_OR_RETURN(nlohmann::json object, wire::ParseObject(text));
  WholeObject whole{.ns = wire::TextAt(object, {"metadata", "namespace"}),
                    .name = wire::TextAt(object, {"metadata", "name"}),
                    .uid = wire::TextAt(object, {"metadata", "uid"})};
  if (whole.name.empty()) return absl::DataLossError("an object has no name");
  if (!absl::SimpleAtoi(wire::TextAt(object, {"metadata", "resourceVersion"}),
                        &whole.version.value)) {
    return absl::DataLossError("an object's resource version is not a number");
  }
  // The items of a list do not say what they are.
  object["apiVersion"] = "v1";
  object["kind"] = kind_;
  object["metadata"].erase("managedFields");
  if (wire::At(object, {"status"}).is_object()) object["status"].erase("images");
  whole.json = wire::Dump(object);
  return whole;
}

absl::Status WholeObjectCache::Put(absl::string_view object) {
  HAWSER_ASSIGN_OR_RETURN(WholeObject whole, Read(object));
  HAWSER_RETURN_IF_ERROR(newcomers_.Admit(whole));
  store_.Put(std::move(whole));
  return absl::OkStatus();
}

absl::Status WholeObjectCache::Erase(absl::string_view object) {
  HAWSER_ASSIGN_OR_RETURN(const WholeObject whole, Read(object));
  store_.Erase(whole.key());
  return absl::OkStatus();
}

}  // namespace hawser::kube
