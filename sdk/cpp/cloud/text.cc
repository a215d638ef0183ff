#include "hawser/cloud/text.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

#include "hawser/base/ip.h"

namespace hawser::cloud {

std::string Trimmed(absl::string_view text) {
  return std::string(absl::StripAsciiWhitespace(text));
}

std::vector<std::string> CommaList(absl::string_view text) {
  std::vector<std::string> entries = absl::StrSplit(text, ',', absl::SkipWhitespace());
  for (std::string& entry : entries) absl::StripAsciiWhitespace(&entry);
  return entries;
}

std::string AsIpv4(absl::string_view text) {
  const absl::StatusOr<IpAddress> address = IpAddress::Parse(text);
  return address.ok() && address->is_v4() ? address->ToString() : "";
}

}  // namespace hawser::cloud
