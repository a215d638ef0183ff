// JSON from outside the process, read and written with no exceptions.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "nlohmann/json.hpp"

namespace hawser::kube::wire {

// The error does not quote the text, which may hold a secret.
absl::StatusOr<nlohmann::json> ParseObject(absl::string_view text);

// Bytes that are not UTF-8 become U+FFFD.
std::string Dump(const nlohmann::json& value);

// The value under a path of members. If it is absent or of another type: null, empty or zero.
using JsonPath = std::initializer_list<const char*>;
const nlohmann::json& At(const nlohmann::json& value, JsonPath path);
std::string TextAt(const nlohmann::json& value, JsonPath path);
int64_t IntegerAt(const nlohmann::json& value, JsonPath path);

}  // namespace hawser::kube::wire
