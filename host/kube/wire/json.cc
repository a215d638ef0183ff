#include "host/kube/wire/json.h"

#include "hawser/base/json_size.h"

namespace hawser::kube::wire {

absl::StatusOr<nlohmann::json> ParseObject(absl::string_view text) {
  if (const absl::StatusOr<size_t> size = MeasureJson(text); !size.ok()) {
    return absl::DataLossError(size.status().message());
  }
  nlohmann::json value = nlohmann::json::parse(text.begin(), text.end(), nullptr, false);
  if (!value.is_object()) return absl::DataLossError("not a JSON object");
  return absl::StatusOr<nlohmann::json>(absl::in_place, std::move(value));
}

std::string Dump(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

const nlohmann::json& At(const nlohmann::json& value, JsonPath path) {
  static const nlohmann::json absent;
  const nlohmann::json* current = &value;
  for (const char* name : path) {
    const auto member = current->find(name);
    if (member == current->end()) return absent;
    current = &*member;
  }
  return *current;
}

std::string TextAt(const nlohmann::json& value, JsonPath path) {
  const nlohmann::json& found = At(value, path);
  return found.is_string() ? found.get<std::string>() : "";
}

int64_t IntegerAt(const nlohmann::json& value, JsonPath path) {
  const nlohmann::json& found = At(value, path);
  return found.is_number_integer() ? found.get<int64_t>() : 0;
}

}  // namespace hawser::kube::wire
