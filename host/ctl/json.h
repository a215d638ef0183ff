// Every command makes a JSON document, which is printed as it is or rendered as text. Documents
// also arrive from other processes, so they are read with these, which accept any shape.
#pragma once

#include <string>

#include "nlohmann/json.hpp"

#include "hawser/base/yaml.h"
#include "host/kube/wire/json.h"

namespace hawser::host::ctl {

using Json = nlohmann::json;
using kube::wire::At;
using kube::wire::IntegerAt;
using kube::wire::TextAt;

inline bool FlagAt(const Json& value, kube::wire::JsonPath path) { return At(value, path) == true; }

// Indented, with a final newline.
std::string Pretty(const Json& value);

// Every scalar becomes a string.
Json JsonFromYaml(const YamlNode& node);

}  // namespace hawser::host::ctl
