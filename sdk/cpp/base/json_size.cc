#include "hawser/base/json_size.h"

#include <cstdint>

#include "absl/strings/str_cat.h"

namespace hawser {
namespace {

constexpr size_t kMaxJsonTreeBytes = size_t{80} << 20;
// The parser keeps several copies of what it has read since the last string began.
constexpr size_t kMaxJsonStretchBytes = size_t{8} << 20;

// What the library allocates for each part, with malloc's overhead.
constexpr size_t kJsonContainerCost = 64;
constexpr size_t kJsonElementCost = 32;
constexpr size_t kJsonMemberCost = 48;  // Beside the cost of its key.
constexpr size_t kJsonStringCost = 48;
constexpr size_t kLongestInlineString = 15;

absl::Status JsonPastLimit(absl::string_view before, size_t limit, absl::string_view after) {
  return absl::InvalidArgumentError(absl::StrCat("JSON ", before, " ", limit, " ", after));
}

}  // namespace

absl::StatusOr<size_t> MeasureJson(absl::string_view text) {
  size_t depth = 0;
  size_t values = 0;
  size_t bytes = 0;
  size_t stretch = 0;
  uint64_t arrays = 0;  // A bit for each open container, the innermost lowest.
  static_assert(kJsonDepthLimit <= 64);
  bool in_string = false;
  bool escaped = false;
  for (const char c : text) {
    // The parser's error spells out each control character in eight bytes.
    stretch += static_cast<unsigned char>(c) < ' ' ? 8 : 1;
    if (stretch > kMaxJsonStretchBytes) {
      return JsonPastLimit("with more than", kMaxJsonStretchBytes >> 20,
                           "MiB in one string, or between two");
    }
    if (in_string) {
      in_string = escaped || c != '"';
      escaped = !escaped && c == '\\';
      if (!in_string && stretch > kLongestInlineString + 1) bytes += stretch + 16;
    } else if (c == '"') {
      in_string = true;
      stretch = 0;
      bytes += kJsonStringCost;
    } else if (c == '[' || c == '{') {
      if (++depth > kJsonDepthLimit) {
        return JsonPastLimit("nested more than", kJsonDepthLimit, "levels deep");
      }
      arrays = arrays << 1U | (c == '[' ? 1U : 0U);
      bytes += kJsonContainerCost;
      ++values;
    } else if ((c == ']' || c == '}') && depth > 0) {
      --depth;
      arrays >>= 1U;
    } else if (c == ',') {
      bytes += (arrays & 1U) * kJsonElementCost;
      ++values;
    } else if (c == ':') {
      bytes += kJsonMemberCost;
    }
  }
  if (values > kJsonValueLimit) return JsonPastLimit("with more than", kJsonValueLimit, "values");
  if (bytes > kMaxJsonTreeBytes) {
    return JsonPastLimit("that takes more than", kMaxJsonTreeBytes >> 20, "MiB of memory");
  }
  return bytes;
}

}  // namespace hawser
