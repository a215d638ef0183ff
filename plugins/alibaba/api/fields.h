// Alibaba Cloud's APIs take flat parameters and answer in JSON. Replies are flattened to the form
// of the parameters, so that what a resource has compares directly with what is wanted of it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

#include "hawser/cloud/compare.h"
#include "hawser/cloud/json.h"
#include "hawser/http/url.h"

namespace hawser::alibaba {

using cloud::StringMap;
using cloud::StringSet;
using cloud::ValueOf;

// A member is "A.B", and an item of a list of objects is "A.1.B". A list of plain values is one
// entry, "A[]", with commas between them. Numbers and booleans are text.
class Fields : public StringMap {
 public:
  using StringMap::StringMap;
  explicit Fields(StringMap entries) : StringMap(std::move(entries)) {}

  static Fields Of(const cloud::Json& json);

  // Empty, or zero, if absent.
  [[nodiscard]] std::string Text(const std::string& key) const;
  [[nodiscard]] int Number(const std::string& key) const;
  [[nodiscard]] std::vector<std::string> List(const std::string& key) const;
  // In any letter case: the products do not agree on that of their enums.
  [[nodiscard]] bool Is(const std::string& key, absl::string_view value) const;

  // The members of the object at `key`, and the objects of the list there.
  [[nodiscard]] Fields Under(const std::string& key) const;
  [[nodiscard]] std::vector<Fields> Items(const std::string& key) const;

  // Copies, with something added.
  [[nodiscard]] Fields With(const StringMap& overrides) const;
  [[nodiscard]] Fields WithItems(const std::string& key, const std::vector<Fields>& items) const;
  [[nodiscard]] Fields WithTags(const StringMap& tags) const;

  // As they are sent, sorted by name.
  [[nodiscard]] http::Query Parameters() const;
};

// Reads both spellings: Key and Value, or TagKey and TagValue.
StringMap TagsOf(const std::vector<Fields>& items);

// ["a","b"], for the parameters that take a list as one JSON string.
std::string JsonList(const std::vector<std::string>& values);

}  // namespace hawser::alibaba
