#include "plugins/aws/config/arn.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace hawser::aws {

std::optional<Arn> Arn::Parse(absl::string_view text) {
  const std::vector<std::string> parts = absl::StrSplit(text, absl::MaxSplits(':', 5));
  if (parts.size() != 6 || parts[0] != "arn" || parts[1].empty() || parts[2].empty() ||
      parts[5].empty() || !absl::c_all_of(text, absl::ascii_isgraph)) {
    return std::nullopt;
  }
  return Arn{.service = parts[2], .account = parts[4], .resource = parts[5]};
}

bool IsRoleArn(absl::string_view text) {
  const std::optional<Arn> arn = Arn::Parse(text);
  return arn.has_value() && arn->service == "iam" && !arn->account.empty() &&
         absl::StartsWith(arn->resource, "role/");
}

}  // namespace hawser::aws
