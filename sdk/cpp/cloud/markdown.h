#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace hawser::cloud {

// For the parts of a provider's page that are generated. The first row is the heading.
std::string MarkdownTable(const std::vector<std::vector<std::string>>& rows);

// `text` in backticks.
std::string MarkdownCode(absl::string_view text);

}  // namespace hawser::cloud
