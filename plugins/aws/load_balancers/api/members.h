// The lists of structures that both ELB APIs use.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

#include "plugins/aws/load_balancers/api/types.h"
#include "plugins/aws/query/params.h"
#include "plugins/aws/query/xml.h"

namespace hawser::aws::lb {

// The most that either API puts on a page.
inline constexpr int kPageSize = 400;

// LIST.member.N.FIELD for each value.
template <typename Container>
Params& SetFieldOfMembers(Params& params, absl::string_view list, absl::string_view field,
                          const Container& values) {
  int index = 0;
  for (const auto& value : values) {
    params.Set(absl::StrCat(list, ".member.", ++index, ".", field), value);
  }
  return params;
}

// LIST.member.N.Key and .Value.
inline Params& SetKeysAndValues(Params& params, absl::string_view list, const StringMap& entries) {
  int index = 0;
  for (const auto& [key, value] : entries) {
    const std::string member = absl::StrCat(list, ".member.", ++index);
    params.Set(member + ".Key", key).Set(member + ".Value", value);
  }
  return params;
}

inline StringMap ReadKeysAndValues(const Xml& parent, absl::string_view list) {
  StringMap entries;
  for (const Xml& entry : parent.Items(list)) entries[entry.Text("Key")] = entry.Text("Value");
  return entries;
}

inline StringSet ReadSet(const Xml& parent, absl::string_view list, absl::string_view field = "") {
  const std::vector<std::string> texts = parent.Texts(list, field);
  return {texts.begin(), texts.end()};
}

}  // namespace hawser::aws::lb
