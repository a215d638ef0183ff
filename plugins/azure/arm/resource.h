// Resources of Azure Resource Manager (ARM). They stay JSON from read to write, since a PUT
// replaces the whole resource, and must carry the fields that we do not know.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/json.h"
#include "plugins/azure/config/config.h"

namespace hawser::azure {

using cloud::Json;
using cloud::JsonView;

// /subscriptions/S/resourceGroups/G/providers/NAMESPACE/TYPE/NAME[/TYPE/NAME]...
struct ResourceId {
  // Unset unless every segment is a name, so that none can lead elsewhere.
  static std::optional<ResourceId> Parse(absl::string_view text);

  std::string subscription;
  std::string group;
  // As in "Microsoft.Compute/virtualMachineScaleSets/virtualMachines".
  std::string type;
  // One for each level of the type.
  std::vector<std::string> names;
};

// `path` is the rest of an id or of a collection's address, such as "loadBalancers/NAME".
std::string ComputeId(absl::string_view subscription, absl::string_view group,
                      absl::string_view path);
std::string NetworkId(const Config& config, absl::string_view group, absl::string_view path);
std::string LastSegment(absl::string_view id);
std::string WithoutSegments(absl::string_view id, int count);

inline std::string NameOf(JsonView resource) { return resource["name"].Text(); }
inline std::string IdOf(JsonView resource) { return resource["id"].Text(); }
inline JsonView Property(JsonView resource, absl::string_view key) {
  return resource["properties"][key];
}
inline bool InState(JsonView resource, absl::string_view state) {
  return Same(Property(resource, "provisioningState").Text(), state);
}
inline Json Reference(const std::string& id) { return {{"id", id}}; }

// The children of a resource are an array among its properties.
JsonView FindChild(JsonView resource, absl::string_view kind, absl::string_view name);
// Adds it if it is missing. The result is good until the array changes again.
Json& ChildProperties(Json& resource, const std::string& kind, const std::string& name);
void RemoveChildren(Json& resource, const std::string& kind,
                    absl::FunctionRef<bool(JsonView)> matches);
// Of interfaces or IP configurations: the only one, or that which is marked.
JsonView PrimaryOf(JsonView array);

// Sets each member of `wanted` that `properties` lacks or has otherwise. Letter case does not
// count, a reference is compared by its id, false equals absent, and null removes.
void Assign(Json& properties, const Json& wanted);

// A resource that is yet to be created, in the cluster's region or edge zone.
Json NewResource(const Config& config);
// Marks a resource whose last operation failed as changed: writing it again is the repair.
void RetryIfFailed(Json& resource);

Tags TagsOf(JsonView resource);
// An empty value removes the tag.
void SetTag(Json& resource, const std::string& key, const std::string& value);
// Adds the config's tags, and `extra` over them. With systemTags, it removes others.
void ApplyTags(const Config& config, Json& resource, Tags extra = {});

}  // namespace hawser::azure
