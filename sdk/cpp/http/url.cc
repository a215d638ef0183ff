#include "hawser/http/url.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"

#include "hawser/base/ip.h"
#include "hawser/base/status.h"

namespace hawser::http {
namespace {

bool IsUnreserved(char c) { return absl::ascii_isalnum(c) || absl::StrContains("-._~", c); }

absl::Status ParseHostAndPort(absl::string_view text, Url& url) {
  absl::string_view host;
  if (absl::ConsumePrefix(&text, "[")) {
    host = text.substr(0, text.find(']'));
    if (host.size() == text.size() || !absl::StrContains(host, ':') || !IsHost(host)) {
      return absl::InvalidArgumentError("the URL has a malformed IPv6 address");
    }
    text.remove_prefix(host.size() + 1);
  } else {
    host = text.substr(0, text.find(':'));
    if (!IsHost(host)) {
      return absl::InvalidArgumentError("the URL has no valid host");
    }
    text.remove_prefix(host.size());
  }
  url.host = absl::AsciiStrToLower(host);
  if (text.empty()) return absl::OkStatus();
  if (!absl::ConsumePrefix(&text, ":") ||
      !std::all_of(text.begin(), text.end(), absl::ascii_isdigit) ||
      !absl::SimpleAtoi(text, &url.port) || url.port < 1 || url.port > 65535) {
    return absl::InvalidArgumentError("the URL's port is not a number from 1 to 65535");
  }
  return absl::OkStatus();
}

}  // namespace

std::string Escape(absl::string_view text) {
  std::string escaped;
  escaped.reserve(text.size());
  for (const char c : text) {
    if (IsUnreserved(c)) {
      escaped.push_back(c);
    } else {
      absl::StrAppendFormat(&escaped, "%%%02X", static_cast<unsigned char>(c));
    }
  }
  return escaped;
}

std::string EscapeSegment(absl::string_view text) {
  if (text == ".") return "%2E";
  if (text == "..") return "%2E%2E";
  return Escape(text);
}

std::string EncodeQuery(const Query& query) {
  std::string encoded;
  for (const auto& [name, value] : query) {
    absl::StrAppend(&encoded, encoded.empty() ? "" : "&", Escape(name), "=", Escape(value));
  }
  return encoded;
}

bool IsHost(absl::string_view text) {
  if (absl::StrContains(text, ':')) return IpAddress::Parse(text).ok();
  return !text.empty() && std::all_of(text.begin(), text.end(), IsUnreserved);
}

absl::StatusOr<Url> Url::Parse(absl::string_view text) {
  if (std::any_of(text.begin(), text.end(),
                  [](char c) { return absl::ascii_iscntrl(c) || c == ' ' || c == '#'; })) {
    return absl::InvalidArgumentError("the URL holds a space, a control character or a \"#\"");
  }
  const absl::string_view scheme = text.substr(0, text.find("://"));
  if (scheme.empty() || scheme.size() == text.size() ||
      !std::all_of(scheme.begin(), scheme.end(), absl::ascii_isalnum)) {
    return absl::InvalidArgumentError("the URL does not start with a scheme, such as https://");
  }
  Url url;
  url.scheme = absl::AsciiStrToLower(scheme);
  text.remove_prefix(scheme.size() + 3);

  absl::string_view authority = text.substr(0, text.find_first_of("/?"));
  text.remove_prefix(authority.size());
  if (const size_t at = authority.rfind('@'); at != absl::string_view::npos) {
    url.userinfo = std::string(authority.substr(0, at));
    authority.remove_prefix(at + 1);
  }
  HAWSER_RETURN_IF_ERROR(ParseHostAndPort(authority, url));

  url.path = std::string(text.substr(0, text.find('?')));
  if (url.path.size() < text.size()) url.query = std::string(text.substr(url.path.size() + 1));
  return url;
}

std::string Url::authority() const {
  std::string text = absl::StrContains(host, ':') ? absl::StrCat("[", host, "]") : host;
  if (port != 0) absl::StrAppend(&text, ":", port);
  return text;
}

int Url::effective_port() const {
  if (port != 0) return port;
  if (scheme == "https") return 443;
  return scheme == "http" ? 80 : 1080;
}

std::string Url::ToString() const {
  return absl::StrCat(scheme, "://", userinfo, userinfo.empty() ? "" : "@", authority(), path,
                      query.empty() ? "" : "?", query);
}

}  // namespace hawser::http
