#include "host/kube/model/syntax.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace hawser::kube {
namespace {

// Letters and digits at both ends; those and `inner` between them.
bool IsWord(absl::string_view text, absl::string_view inner) {
  if (text.empty() || !absl::ascii_isalnum(text.front()) || !absl::ascii_isalnum(text.back())) {
    return false;
  }
  return std::all_of(text.begin(), text.end(), [inner](char c) {
    return absl::ascii_isalnum(c) || inner.find(c) != absl::string_view::npos;
  });
}

}  // namespace

bool IsDnsSubdomain(absl::string_view text) {
  if (text.size() > 253 || std::any_of(text.begin(), text.end(), absl::ascii_isupper)) return false;
  const auto labels = absl::StrSplit(text, '.');
  return std::all_of(labels.begin(), labels.end(),
                     [](absl::string_view label) { return IsWord(label, "-"); });
}

bool IsQualifiedName(absl::string_view text) {
  if (const size_t slash = text.find('/'); slash != absl::string_view::npos) {
    if (!IsDnsSubdomain(text.substr(0, slash))) return false;
    text.remove_prefix(slash + 1);
  }
  return !text.empty() && IsLabelValue(text);
}

bool IsLabelValue(absl::string_view text) {
  return text.empty() || (text.size() <= 63 && IsWord(text, "-_."));
}

bool IsReason(absl::string_view text) {
  return text.size() <= 128 && IsWord(text, "_") && absl::ascii_isalpha(text.front());
}

}  // namespace hawser::kube
