// JSON from outside, read without exceptions. To build or edit a document, use nlohmann::json
// itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "nlohmann/json.hpp"

namespace hawser::cloud {

using Json = nlohmann::json;

inline constexpr size_t kMaxJsonDepth = 64;
inline constexpr size_t kMaxJsonValues = 1'000'000;

// An error is InvalidArgument. It gives a position, and nothing of the text.
absl::StatusOr<Json> ParseJson(absl::string_view text);

// Unlike dump(), it does not throw for text that is not UTF-8.
std::string DumpJson(const Json& json);

// A value, or the absence of one. Null, absent and a value of another type all read as empty. The
// document must outlive the view.
//
//   JsonView(reply.body)["server"]["addresses"].Items()
class JsonView {
 public:
  JsonView() = default;
  explicit JsonView(const Json& json) : json_(&json) {}
  explicit JsonView(Json&&) = delete;

  [[nodiscard]] bool exists() const { return json_ != nullptr && !json_->is_null(); }
  // Null if it is absent.
  [[nodiscard]] const Json& json() const;

  JsonView operator[](absl::string_view key) const;

  [[nodiscard]] std::string Text() const;
  // These also read a string such as "42" or "true", which some APIs send.
  [[nodiscard]] std::optional<int64_t> Integer() const;
  [[nodiscard]] std::optional<bool> Bool() const;
  // RFC 3339.
  [[nodiscard]] std::optional<absl::Time> Time() const;

  // Of an array.
  [[nodiscard]] std::vector<JsonView> Items() const;
  [[nodiscard]] std::vector<std::string> Texts() const;
  // Of an object, by key.
  [[nodiscard]] std::vector<std::pair<std::string, JsonView>> Members() const;
  [[nodiscard]] std::map<std::string, std::string> TextMap() const;

  // For members that a reply must have. Use RequiredItems() wherever an empty list would mean that
  // something is gone. The error is Unavailable, and names `key`.
  [[nodiscard]] absl::StatusOr<std::string> RequiredText(absl::string_view key) const;
  [[nodiscard]] absl::StatusOr<std::vector<JsonView>> RequiredItems(absl::string_view key) const;

 private:
  const Json* json_ = nullptr;
};

}  // namespace hawser::cloud
