#include "hawser/http/proxy.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "hawser/base/ip.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/base/variable.h"

namespace hawser::http {
namespace {

std::string ProxyVariable(const std::string& name) {
  for (const std::string& spelling : {name, absl::AsciiStrToLower(name)}) {
    const std::string value = EnvironmentVariable(spelling);
    if (!value.empty()) return std::string(absl::StripAsciiWhitespace(value));
  }
  return "";
}

absl::StatusOr<std::optional<Url>> ProxyFromVariable(const std::string& name) {
  const std::string value = ProxyVariable(name);
  if (value.empty()) return std::nullopt;
  absl::StatusOr<Url> url = ParseProxyUrl(value);
  if (!url.ok()) return Annotate(url.status(), name);
  return *std::move(url);
}

bool EntryMatches(absl::string_view entry, const Url& target,
                  const absl::StatusOr<IpAddress>& address) {
  if (entry == "*") return true;
  if (const auto range = Cidr::Parse(entry); range.ok()) {
    return address.ok() && range->Contains(*address);
  }
  if (const auto bare = IpAddress::Parse(entry); bare.ok()) {
    return address.ok() && *bare == *address;
  }
  if (absl::StartsWith(entry, "*.")) entry.remove_prefix(1);
  const auto named = Url::Parse(absl::StrCat("http://", entry));
  if (!named.ok() || (named->port != 0 && named->port != target.effective_port())) return false;
  if (address.ok()) {
    const auto with_port = IpAddress::Parse(named->host);
    return with_port.ok() && *with_port == *address;
  }
  if (absl::StartsWith(named->host, ".")) return absl::EndsWith(target.host, named->host);
  return target.host == named->host || absl::EndsWith(target.host, "." + named->host);
}

}  // namespace

absl::StatusOr<Url> ParseProxyUrl(absl::string_view text) {
  HAWSER_ASSIGN_OR_RETURN(
      Url url, Url::Parse(absl::StrCat(absl::StrContains(text, "://") ? "" : "http://", text)));
  // Go's socks5 leaves the name look-up to the proxy, which libcurl calls socks5h.
  if (url.scheme == "socks5") url.scheme = "socks5h";
  if (url.scheme != "http" && url.scheme != "https" && url.scheme != "socks5h") {
    return absl::InvalidArgumentError("a proxy's scheme must be http, https or socks5");
  }
  url.port = url.effective_port();  // libcurl's default for an http proxy is 1080.
  if (const size_t colon = url.userinfo.find(':'); colon != std::string::npos) {
    RegisterSecret(PercentDecode(url.userinfo.substr(colon + 1)));
    RegisterSecret(absl::Base64Escape(PercentDecode(url.userinfo)));  // As the proxy gets it.
  }
  return url;
}

bool BypassesProxy(const Url& target, absl::string_view no_proxy) {
  const absl::StatusOr<IpAddress> address = IpAddress::Parse(target.host);
  if (target.host == "localhost" || (address.ok() && address->is_loopback())) return true;
  for (const absl::string_view entry : absl::StrSplit(no_proxy, ',', absl::SkipWhitespace())) {
    if (EntryMatches(absl::StripAsciiWhitespace(entry), target, address)) return true;
  }
  return false;
}

absl::StatusOr<ProxyRules> ProxyRules::Create(const ProxyOptions& options) {
  ProxyRules rules;
  if (options.mode == ProxyOptions::Mode::kExplicit) {
    const absl::StatusOr<Url> url = ParseProxyUrl(options.url);
    if (!url.ok()) return Annotate(url.status(), "proxy");
    rules.http_ = rules.https_ = *url;
  } else if (options.mode == ProxyOptions::Mode::kEnvironment) {
    HAWSER_ASSIGN_OR_RETURN(rules.http_, ProxyFromVariable("HTTP_PROXY"));
    HAWSER_ASSIGN_OR_RETURN(rules.https_, ProxyFromVariable("HTTPS_PROXY"));
    rules.no_proxy_ = ProxyVariable("NO_PROXY");
  }
  return rules;
}

std::optional<Url> ProxyRules::For(const Url& target) const {
  const std::optional<Url>& proxy = target.scheme == "https" ? https_ : http_;
  if (!proxy || (no_proxy_ && BypassesProxy(target, *no_proxy_))) return std::nullopt;
  return proxy;
}

}  // namespace hawser::http
