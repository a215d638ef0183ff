// Azure's names, which it compares without regard to letter case.
#pragma once

#include <strings.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"

namespace hawser::azure {

inline bool Same(absl::string_view a, absl::string_view b) { return absl::EqualsIgnoreCase(a, b); }

struct IgnoringCase {
  bool operator()(const std::string& a, const std::string& b) const {
    return strcasecmp(a.c_str(), b.c_str()) < 0;
  }
};
template <typename T>
using NameMap = std::map<std::string, T, IgnoringCase>;
using NameSet = std::set<std::string, IgnoringCase>;
using Tags = NameMap<std::string>;

// Whether `text` can be one segment of a resource id. Azure's own rules are stricter for some
// types.
inline bool IsName(absl::string_view text) {
  const auto allowed = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c >= 0x80 || absl::StrContains("-_.()", static_cast<char>(c));
  };
  return !text.empty() && text.size() <= 260 && text.back() != '.' &&
         std::all_of(text.begin(), text.end(), allowed);
}
inline constexpr absl::string_view kNotAName =
    "is not an Azure name, which has letters, digits and -_.() and does not end in a dot";

// "a=1, b=2". Entries with no key, or without exactly one "=", go to `dropped`.
inline Tags ParseTags(absl::string_view text, std::vector<std::string>& dropped) {
  Tags tags;
  for (const absl::string_view entry : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    std::vector<std::string> parts = absl::StrSplit(entry, '=');
    for (std::string& part : parts) absl::StripAsciiWhitespace(&part);
    if (parts.size() == 2 && !parts[0].empty()) {
      tags[parts[0]] = parts[1];
    } else {
      dropped.emplace_back(entry);
    }
  }
  return tags;
}

}  // namespace hawser::azure
