#include "test/fuzz/targets/parts.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace hawser::fuzz {

Parts SplitParts(absl::string_view input) {
  if (!absl::ConsumePrefix(&input, "==> ")) return {{.text = std::string(input)}};
  Parts parts;
  for (const absl::string_view part : absl::StrSplit(absl::StripSuffix(input, "\n"), "\n==> ")) {
    std::pair<std::string, std::string> halves = absl::StrSplit(part, absl::MaxSplits(" <==\n", 1));
    parts.push_back({std::move(halves.first), std::move(halves.second)});
  }
  return parts;
}

std::string JoinParts(const Parts& parts) {
  std::string input;
  for (const Part& part : parts) {
    absl::StrAppend(&input, "==> ", part.name, " <==\n", part.text, "\n");
  }
  return input;
}

}  // namespace hawser::fuzz
