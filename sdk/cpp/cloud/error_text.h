// A cloud's own words, fit for a message.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace hawser::cloud {

// One short line, with no registered secret. Use it for every part of a reply that an error
// repeats: a cloud may echo the request, at any length.
std::string ErrorText(absl::string_view words);

}  // namespace hawser::cloud
