#include "plugins/openstack/api/names.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

#include "hawser/base/ip.h"

namespace hawser::openstack {

std::string ServerOf(absl::string_view provider_id) {
  const std::vector<std::string> parts =
      absl::StrSplit(absl::StripPrefix(provider_id, kScheme), '/');
  return parts.size() == 2 && IsUuid(parts[1]) ? absl::AsciiStrToLower(parts[1]) : "";
}

bool IsUuid(const std::string& text) {
  static const LazyRE2 kForm = {"[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}"};
  return RE2::FullMatch(text, *kForm);
}

std::string ZoneLabel(std::string zone) {
  static const LazyRE2 kForbidden = {"[^A-Za-z0-9_.-]+"};
  static const LazyRE2 kEnds = {"^[_.-]+|[_.-]+$"};
  RE2::GlobalReplace(&zone, *kForbidden, "-");
  RE2::GlobalReplace(&zone, *kEnds, "");
  zone = zone.substr(0, 63);
  RE2::GlobalReplace(&zone, *kEnds, "");
  return zone;
}

std::string Canonical(const std::string& text) {
  if (const absl::StatusOr<IpAddress> ip = IpAddress::Parse(text); ip.ok()) return ip->ToString();
  const absl::StatusOr<Cidr> range = Cidr::Parse(text);
  return range.ok() ? range->ToString() : text;
}

}  // namespace hawser::openstack
