// YAML (and so JSON) as a plain tree, with no exceptions and no surprises.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hawser {

struct YamlNode {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  int line = 0;                 // From 1.
  std::string key;              // For a member of a map.
  std::string text;             // For a scalar, as written: the reader decides its type.
  std::vector<YamlNode> items;  // A list's entries or a map's members, in order.

  // The member of a map under `name`, ignoring letter case and spaces around the key. Null if this
  // is no map, or the member is absent or null.
  [[nodiscard]] const YamlNode* Find(absl::string_view name) const;

  // These fail as "line N: KEY: ..." for another kind of value. A bool is true, false, yes, no, on
  // or off in any case. Spaces around a value are dropped.
  [[nodiscard]] absl::StatusOr<std::string> AsString() const;
  [[nodiscard]] absl::StatusOr<bool> AsBool() const;
};

// Parses one document, with aliases and merge keys expanded; empty text is a null node. Errors read
// "line N: ...". A key that a map holds twice, a second document that is not empty, nesting beyond
// 64 levels and more than a million nodes are errors.
absl::StatusOr<YamlNode> ParseYaml(absl::string_view text);

}  // namespace hawser
