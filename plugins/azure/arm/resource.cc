#include "plugins/azure/arm/resource.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

namespace hawser::azure {
namespace {

bool Satisfies(JsonView actual, const Json& wanted) {
  if (wanted.is_string()) return Same(actual.Text(), JsonView(wanted).Text());
  if (wanted.is_boolean()) return actual.Bool().value_or(false) == wanted.get<bool>();
  if (wanted.contains("id")) return Same(IdOf(actual), IdOf(JsonView(wanted)));
  return actual.json() == wanted;
}

}  // namespace

std::optional<ResourceId> ResourceId::Parse(absl::string_view text) {
  if (!absl::ConsumePrefix(&text, "/")) return std::nullopt;
  const std::vector<std::string> parts = absl::StrSplit(text, '/');
  if (parts.size() < 8 || parts.size() % 2 != 0 || !absl::c_all_of(parts, IsName) ||
      !Same(parts[0], "subscriptions") || !Same(parts[2], "resourceGroups") ||
      !Same(parts[4], "providers")) {
    return std::nullopt;
  }
  ResourceId id = {.subscription = parts[1], .group = parts[3], .type = parts[5]};
  for (size_t index = 6; index < parts.size(); index += 2) {
    absl::StrAppend(&id.type, "/", parts[index]);
    id.names.push_back(parts[index + 1]);
  }
  return id;
}

std::string ComputeId(absl::string_view subscription, absl::string_view group,
                      absl::string_view path) {
  return absl::StrCat("/subscriptions/", subscription, "/resourceGroups/",
                      absl::AsciiStrToLower(group), "/providers/Microsoft.Compute/", path);
}

std::string NetworkId(const Config& config, absl::string_view group, absl::string_view path) {
  return absl::StrCat("/subscriptions/", config.network_subscription, "/resourceGroups/", group,
                      "/providers/Microsoft.Network/", path);
}

std::string LastSegment(absl::string_view id) { return std::string(id.substr(id.rfind('/') + 1)); }

std::string WithoutSegments(absl::string_view id, int count) {
  while (count-- > 0) id = id.substr(0, id.rfind('/'));
  return std::string(id);
}

JsonView FindChild(JsonView resource, absl::string_view kind, absl::string_view name) {
  for (const JsonView child : Property(resource, kind).Items()) {
    if (Same(NameOf(child), name)) return child;
  }
  return {};
}

Json& ChildProperties(Json& resource, const std::string& kind, const std::string& name) {
  Json& children = resource["properties"][kind];
  for (Json& child : children) {
    if (Same(NameOf(JsonView(child)), name)) return child["properties"];
  }
  children.push_back({{"name", name}, {"properties", Json::object()}});
  return children.back()["properties"];
}

void RemoveChildren(Json& resource, const std::string& kind,
                    absl::FunctionRef<bool(JsonView)> matches) {
  const std::vector<JsonView> children = Property(JsonView(resource), kind).Items();
  // All are judged first, so `matches` may look at the resource.
  std::vector<size_t> doomed;
  for (size_t index = children.size(); index-- > 0;) {
    if (matches(children[index])) doomed.push_back(index);
  }
  for (const size_t index : doomed) resource["properties"][kind].erase(index);
}

JsonView PrimaryOf(JsonView array) {
  const std::vector<JsonView> items = array.Items();
  for (const JsonView item : items) {
    if (items.size() == 1 || Property(item, "primary").Bool() == true) return item;
  }
  return {};
}

void Assign(Json& properties, const Json& wanted) {
  for (const auto& [key, value] : JsonView(wanted).Members()) {
    if (Satisfies(JsonView(properties)[key], value.json())) continue;
    if (value.exists()) {
      properties[key] = value.json();
    } else {
      properties.erase(key);
    }
  }
}

Json NewResource(const Config& config) {
  Json resource = {{"location", config.location}, {"properties", Json::object()}};
  if (!config.edge_zone.empty()) {
    resource["extendedLocation"] = {{"name", config.edge_zone}, {"type", "EdgeZone"}};
  }
  return resource;
}

void RetryIfFailed(Json& resource) {
  if (InState(JsonView(resource), "Failed")) resource["properties"].erase("provisioningState");
}

Tags TagsOf(JsonView resource) {
  const std::map<std::string, std::string> tags = resource["tags"].TextMap();
  return {tags.begin(), tags.end()};
}

void SetTag(Json& resource, const std::string& key, const std::string& value) {
  const Tags tags = TagsOf(JsonView(resource));
  const auto present = tags.find(key);
  if (!value.empty()) {
    resource["tags"][present == tags.end() ? key : present->first] = value;
  } else if (present != tags.end()) {
    resource["tags"].erase(present->first);
  }
}

void ApplyTags(const Config& config, Json& resource, Tags extra) {
  extra.insert(config.tags.begin(), config.tags.end());
  const Tags tags = TagsOf(JsonView(resource));
  for (const auto& [key, value] : extra) {
    const auto present = tags.find(key);
    if (present == tags.end()) {
      resource["tags"][key] = value;
    } else if (!Same(present->second, value)) {
      resource["tags"][present->first] = value;
    }
  }
  if (config.system_tags.empty()) return;
  for (const auto& tag : tags) {
    const auto covers = [&](const std::string& prefix) {
      return absl::StartsWithIgnoreCase(tag.first, prefix);
    };
    if (!extra.contains(tag.first) && absl::c_none_of(config.system_tags, covers)) {
      resource["tags"].erase(tag.first);
    }
  }
}

}  // namespace hawser::azure
