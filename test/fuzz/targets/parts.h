// An input that holds several texts, written as `tail` prints several files:
//
//   ==> first <==
//   text
//   ==> second <==
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace hawser::fuzz {

struct Part {
  std::string name;
  // Without the newline that ends it.
  std::string text;
};
using Parts = std::vector<Part>;

// Never empty: with no heading at its start, the whole input is one part with no name.
Parts SplitParts(absl::string_view input);
std::string JoinParts(const Parts& parts);

}  // namespace hawser::fuzz
