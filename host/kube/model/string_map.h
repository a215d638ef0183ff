#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace hawser::kube {

// Labels or annotations, sorted and packed into one allocation: a third of a std::map's memory, and
// they are most of a cached Node. It cannot be changed once built.
class StringMap {
 public:
  using Entry = std::pair<absl::string_view, absl::string_view>;

  class Iterator {
   public:
    explicit Iterator(absl::string_view rest) : rest_(rest) {}
    Entry operator*() const;
    Iterator& operator++();
    bool operator==(const Iterator& other) const { return rest_.size() == other.rest_.size(); }

   private:
    absl::string_view rest_;
  };

  StringMap() = default;
  // Of two entries with one key, the later wins.
  explicit StringMap(std::vector<Entry> entries);
  StringMap(std::initializer_list<Entry> entries) : StringMap(std::vector<Entry>(entries)) {}

  [[nodiscard]] std::optional<absl::string_view> Find(absl::string_view key) const;
  // The value, or empty if the key is absent.
  [[nodiscard]] absl::string_view Get(absl::string_view key) const {
    return Find(key).value_or("");
  }

  [[nodiscard]] Iterator begin() const { return Iterator(packed_); }
  [[nodiscard]] static Iterator end() { return Iterator(""); }

  bool operator==(const StringMap&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const StringMap& map) {
    return H::combine(std::move(state), map.packed_);
  }

 private:
  std::string packed_;  // Keys and values in turn, each after its length as a varint.
};

}  // namespace hawser::kube
