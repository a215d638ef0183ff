#pragma once

#include <set>
#include <string>

#include "absl/strings/string_view.h"

#include "host/ctl/json.h"

namespace hawser::host::ctl {

// A bundle reads no Secret, config file or environment. But errors quote their input, so this takes
// out of its text whatever is known to be secret or looks it.
class Scrubber {
 public:
  // The argument's value, as in --token=VALUE; or all of it, if it is not a flag.
  void HideArgument(absl::string_view argument);
  // The value, if the name suggests a secret.
  void HideIfSensitive(absl::string_view name, absl::string_view value);

  // Also takes out this process's own credentials.
  [[nodiscard]] std::string Scrub(absl::string_view text) const;
  void ScrubStrings(Json& document) const;

 private:
  void Hide(absl::string_view value);

  std::set<std::string> values_;
};

}  // namespace hawser::host::ctl
