// "Did you mean" for mistyped names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace hawser {

// The candidate that `name` is most likely a slip for, if one is close: at most three edits away,
// and fewer for a short name. Letter case is ignored. Of equally close ones, the first.
std::optional<std::string> NearestName(absl::string_view name,
                                       const std::vector<std::string>& candidates);

// "; did you mean <nearest>?" to end an error with, or nothing.
std::string DidYouMean(absl::string_view name, const std::vector<std::string>& candidates);

}  // namespace hawser
