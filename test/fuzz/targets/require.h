#pragma once

#include <cstdlib>
#include <iostream>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#include "hawser/base/text.h"

namespace hawser::fuzz {

// Ends the process unless a parser keeps this promise.
inline void Require(bool kept, absl::string_view promise, absl::string_view evidence = "") {
  if (kept) return;
  std::cerr << "broken promise: " << promise << ": " << Quoted(evidence) << '\n';
  std::abort();
}

inline void RequireOneLine(const absl::Status& status) {
  Require(status.message().find_first_of("\r\n") == absl::string_view::npos, "an error is one line",
          status.message());
}

}  // namespace hawser::fuzz
