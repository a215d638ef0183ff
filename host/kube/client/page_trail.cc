#include "host/kube/client/page_trail.h"

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"

namespace hawser::kube {

absl::Status PageTrail::Follow(absl::string_view token) {
  constexpr size_t kMaxPages = 2'000;
  if (token.empty()) return absl::OkStatus();
  if (!seen_.insert(absl::Hash<absl::string_view>()(token)).second) {
    return absl::OutOfRangeError("the list never ends: a continue token came twice");
  }
  if (seen_.size() < kMaxPages) return absl::OkStatus();
  return absl::OutOfRangeError(absl::StrCat("the list has more than ", kMaxPages, " pages"));
}

absl::Status PageTrail::CheckMemory(size_t bytes) {
  if (bytes <= kMaxListBytes) return absl::OkStatus();
  return absl::OutOfRangeError(
      absl::StrCat("the list takes more than ", kMaxListBytes >> 20, " MiB of memory"));
}

}  // namespace hawser::kube
