#include "plugins/gcp/config/syntax.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"

#include "hawser/http/url.h"

namespace hawser::gcp {
namespace {

bool IsNameCharacter(char c) {
  return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-';
}

}  // namespace

bool IsName(absl::string_view text) {
  return !text.empty() && text.size() <= 63 && absl::ascii_islower(text.front()) &&
         text.back() != '-' && absl::c_all_of(text, IsNameCharacter);
}

bool IsProject(absl::string_view text) {
  const auto allowed = [](char c) { return IsNameCharacter(c) || c == '.' || c == ':'; };
  return !text.empty() && text.size() <= 128 && absl::ascii_isalnum(text.front()) &&
         absl::ascii_isalnum(text.back()) && absl::c_all_of(text, allowed);
}

bool IsZone(absl::string_view text) { return IsName(text) && absl::c_count(text, '-') >= 2; }

std::string RegionOf(absl::string_view zone) {
  return std::string(zone.substr(0, zone.rfind('-')));
}

bool IsHttpUrl(absl::string_view text) {
  const absl::StatusOr<http::Url> url = http::Url::Parse(text);
  return url.ok() && (url->scheme == "http" || url->scheme == "https") && url->userinfo.empty();
}

std::string NameOf(absl::string_view link) { return std::string(link.substr(link.rfind('/') + 1)); }

}  // namespace hawser::gcp
