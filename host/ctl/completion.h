// Shell completion. The scripts ask the program, so they never fall behind its flags. Pure.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hawser::host::ctl {

inline constexpr absl::string_view kCompleteCommand = "__complete";

absl::StatusOr<std::string> CompletionScript(absl::string_view shell);

// `words` follow the program's name, and the last is the one being typed. The answer is in the form
// that kubectl reads: a candidate on each line, then ":4", or ":0" if file names will do.
std::string Complete(const std::vector<std::string>& words);

}  // namespace hawser::host::ctl
