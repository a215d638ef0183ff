// A Service or Node as the API server would give it, for Inputs.object_json.
#pragma once

#include <string>

#include "sdk/conformance/protocol.h"

namespace hawser::conformance {

std::string ObjectJson(const pb::Service& service);
std::string ObjectJson(const pb::Node& node);

}  // namespace hawser::conformance
