// Values as people write them in configs, annotations and names.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace hawser::cloud {

// Without the white space around it.
std::string Trimmed(absl::string_view text);

// The entries between commas, trimmed, and without the empty ones.
std::vector<std::string> CommaList(absl::string_view text);

// In its canonical form. Empty if the text is no IPv4 address.
std::string AsIpv4(absl::string_view text);

}  // namespace hawser::cloud
