#include "host/kube/cluster/rest_config_maps.h"

#include <utility>
#include <vector>

#include "host/kube/wire/json.h"

namespace hawser::kube {

using nlohmann::json;

Task<absl::StatusOr<std::optional<StringMap>>> RestConfigMaps::Get(std::string ns,
                                                                   std::string name) {
  Request request{.resource = "configmaps", .ns = std::move(ns), .name = std::move(name)};
  const absl::StatusOr<json> object = co_await client_.DoJson(std::move(request));
  if (absl::IsNotFound(object.status())) co_return std::optional<StringMap>();
  if (!object.ok()) co_return object.status();
  // Any other object would read as one with no data.
  if (wire::TextAt(*object, {"kind"}) != "ConfigMap") {
    co_return absl::DataLossError("the reply is not a ConfigMap");
  }
  std::vector<StringMap::Entry> entries;
  const json& data = wire::At(*object, {"data"});
  for (auto item = data.begin(); data.is_object() && item != data.end(); ++item) {
    if (item->is_string()) entries.emplace_back(item.key(), item->get_ref<const std::string&>());
  }
  co_return std::optional(StringMap(std::move(entries)));
}

Task<absl::Status> RestConfigMaps::Create(std::string ns, std::string name, StringMap data) {
  json object = {{"apiVersion", "v1"}, {"kind", "ConfigMap"}};
  object["metadata"]["name"] = name;
  for (const auto [key, value] : data) object["data"][std::string(key)] = std::string(value);
  Request request{.verb = Verb::kCreate,
                  .resource = "configmaps",
                  .ns = std::move(ns),
                  .body = wire::Dump(object)};
  co_return (co_await client_.Do(std::move(request))).status();
}

}  // namespace hawser::kube
