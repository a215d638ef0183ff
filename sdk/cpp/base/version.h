#pragma once

#include "absl/strings/string_view.h"

namespace hawser {

// This release, such as "0.1.0".
absl::string_view Version();

}  // namespace hawser
