// The rules of docs/protocol.md that a case checks. A test holds the two to each other.
#pragma once

#include "absl/strings/string_view.h"

namespace hawser::conformance {

struct Rule {
  absl::string_view number;
  absl::string_view title;
  bool advice = false;
};

// REQUIRES: there is such a rule.
const Rule& RuleNumbered(absl::string_view number);

}  // namespace hawser::conformance
