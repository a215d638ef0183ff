// Notices a list whose pages never end.
#pragma once

#include <cstddef>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace hawser::kube {

// The most that one list may add to the process's memory.
inline constexpr size_t kMaxListBytes = size_t{128} << 20;

// For one list. Its errors are OutOfRange.
class PageTrail {
 public:
  // Takes each page's continue token, which is empty on the last.
  absl::Status Follow(absl::string_view token);

  // Fails if a list's objects may not take this many bytes.
  static absl::Status CheckMemory(size_t bytes);

 private:
  absl::flat_hash_set<size_t> seen_;  // Hashes, since a token may be as large as an object.
};

}  // namespace hawser::kube
