#include "hawser/cloud/environment.h"

#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace hawser::cloud {

Environment Environment::OfProcess() {
  std::map<std::string, std::string> variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    std::pair<std::string, std::string> variable = absl::StrSplit(*entry, absl::MaxSplits('=', 1));
    variables.insert(std::move(variable));
  }
  return Environment(std::move(variables));
}

std::string Environment::Get(absl::string_view name) const {
  const auto found = variables_.find(std::string(name));
  return found == variables_.end() ? "" : std::string(absl::StripAsciiWhitespace(found->second));
}

bool Environment::IsTrue(absl::string_view name) const {
  return absl::EqualsIgnoreCase(Get(name), "true");
}

}  // namespace hawser::cloud
