// The limits on JSON from outside, checked before any memory is spent on a tree.
#pragma once

#include <cstddef>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hawser {

// Copying or printing a deep tree would overflow the stack.
inline constexpr size_t kJsonDepthLimit = 64;
inline constexpr size_t kJsonValueLimit = 1'000'000;

// Returns about how many bytes nlohmann::json needs to hold `text`, or InvalidArgument if that or
// its shape is past a limit. It does not check the syntax, and the error has nothing of the text.
absl::StatusOr<size_t> MeasureJson(absl::string_view text);

}  // namespace hawser
