// Sets and maps of text, as a diff compares and describes them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace hawser::cloud {

using StringMap = std::map<std::string, std::string>;
using StringSet = std::set<std::string>;

// The elements of `all` that `others` lacks.
template <typename Set>
Set Minus(Set all, const Set& others) {
  std::erase_if(all, [&](const auto& element) { return others.contains(element); });
  return all;
}

// The entries of `wanted` that `actual` lacks or has with another value.
inline StringMap Differing(StringMap wanted, const StringMap& actual) {
  std::erase_if(wanted, [&](const auto& entry) {
    const auto found = actual.find(entry.first);
    return found != actual.end() && found->second == entry.second;
  });
  return wanted;
}

// In a StringMap, or one of the protocol's maps. Empty if there is no such key.
template <typename Map>
std::string ValueOf(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? "" : found->second;
}

// "a, b, c".
inline std::string Listed(const StringSet& items) { return absl::StrJoin(items, ", "); }
inline std::string Listed(const std::vector<std::string>& items) {
  return absl::StrJoin(items, ", ");
}
// "a=1, b=2".
inline std::string Listed(const StringMap& entries) {
  return absl::StrJoin(entries, ", ", absl::PairFormatter("="));
}

// "a, b, c, d, e and 7 more". An Event holds 1,024 bytes, and a cluster thousands of Nodes.
inline std::string FirstFew(const StringSet& items) {
  constexpr ptrdiff_t kShown = 5;
  const ptrdiff_t count = std::ssize(items);
  const auto end = std::next(items.begin(), std::min(count, kShown));
  std::string text = absl::StrJoin(items.begin(), end, ", ");
  if (count > kShown) absl::StrAppend(&text, " and ", count - kShown, " more");
  return text;
}

}  // namespace hawser::cloud
