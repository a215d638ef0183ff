#include "host/ctl/json.h"

namespace hawser::host::ctl {

std::string Pretty(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json JsonFromYaml(const YamlNode& node) {
  if (node.kind == YamlNode::Kind::kNull) return nullptr;
  if (node.kind == YamlNode::Kind::kScalar) return node.text;
  if (node.kind == YamlNode::Kind::kList) {
    Json list = Json::array();
    for (const YamlNode& item : node.items) list.push_back(JsonFromYaml(item));
    return list;
  }
  Json map = Json::object();
  for (const YamlNode& item : node.items) map[item.key] = JsonFromYaml(item);
  return map;
}

}  // namespace hawser::host::ctl
