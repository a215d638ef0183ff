#include "plugins/alibaba/api/fields.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace hawser::alibaba {
namespace {

std::string PlainText(const cloud::Json& json) {
  return json.is_string() ? json.get<std::string>() : cloud::DumpJson(json);
}

void FlattenInto(const cloud::Json& json, const std::string& path, Fields& fields) {
  if (json.is_object()) {
    for (auto member = json.begin(); member != json.end(); ++member) {
      FlattenInto(*member, absl::StrCat(path, path.empty() ? "" : ".", member.key()), fields);
    }
  } else if (json.is_array()) {
    int index = 0;
    for (const cloud::Json& item : json) {
      if (item.is_structured()) {
        FlattenInto(item, absl::StrCat(path, ".", ++index), fields);
      } else {
        std::string& list = fields[path + "[]"];
        absl::StrAppend(&list, list.empty() ? "" : ",", PlainText(item));
      }
    }
  } else if (!json.is_null()) {
    fields[path] = PlainText(json);
  }
}

}  // namespace

Fields Fields::Of(const cloud::Json& json) {
  Fields fields;
  FlattenInto(json, "", fields);
  return fields;
}

std::string Fields::Text(const std::string& key) const { return cloud::ValueOf(*this, key); }

int Fields::Number(const std::string& key) const {
  int value = 0;
  return absl::SimpleAtoi(Text(key), &value) ? value : 0;
}

std::vector<std::string> Fields::List(const std::string& key) const {
  return absl::StrSplit(Text(key), ',', absl::SkipEmpty());
}

bool Fields::Is(const std::string& key, absl::string_view value) const {
  return absl::EqualsIgnoreCase(Text(key), value);
}

Fields Fields::Under(const std::string& key) const {
  const std::string prefix = key + ".";
  Fields members;
  for (auto at = lower_bound(prefix); at != end() && at->first.starts_with(prefix); ++at) {
    members.emplace(at->first.substr(prefix.size()), at->second);
  }
  return members;
}

std::vector<Fields> Fields::Items(const std::string& key) const {
  std::vector<Fields> items;
  while (true) {
    Fields item = Under(absl::StrCat(key, ".", items.size() + 1));
    if (item.empty()) return items;
    items.push_back(std::move(item));
  }
}

Fields Fields::With(const StringMap& overrides) const {
  Fields all = *this;
  for (const auto& [key, value] : overrides) all[key] = value;
  return all;
}

Fields Fields::WithItems(const std::string& key, const std::vector<Fields>& items) const {
  Fields all = *this;
  for (size_t index = 0; index < items.size(); ++index) {
    for (const auto& [name, value] : items[index]) {
      all[absl::StrCat(key, ".", index + 1, ".", name)] = value;
    }
  }
  return all;
}

Fields Fields::WithTags(const StringMap& tags) const {
  std::vector<Fields> items;
  for (const auto& [key, value] : tags) items.push_back({{"Key", key}, {"Value", value}});
  return WithItems("Tag", items);
}

http::Query Fields::Parameters() const {
  http::Query parameters;
  for (const auto& [key, value] : *this) {
    absl::string_view name = key;
    if (!absl::ConsumeSuffix(&name, "[]")) {
      parameters.emplace_back(key, value);
      continue;
    }
    int index = 0;
    for (const std::string& item : List(key)) {
      parameters.emplace_back(absl::StrCat(name, ".", ++index), item);
    }
  }
  std::sort(parameters.begin(), parameters.end());
  return parameters;
}

StringMap TagsOf(const std::vector<Fields>& items) {
  StringMap tags;
  for (const Fields& item : items) {
    tags[item.Text("Key") + item.Text("TagKey")] = item.Text("Value") + item.Text("TagValue");
  }
  return tags;
}

std::string JsonList(const std::vector<std::string>& values) {
  return cloud::DumpJson(cloud::Json(values));
}

}  // namespace hawser::alibaba
