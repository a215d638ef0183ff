// Which proxy a request goes through.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/http/client.h"
#include "hawser/http/url.h"

namespace hawser::http {

// Reads a proxy's URL. With no scheme it is http.
absl::StatusOr<Url> ParseProxyUrl(absl::string_view text);

// Whether NO_PROXY's value exempts `target`, by Go's rules. Entries are separated by commas: "*",
// a CIDR, an IP address, "name" (it and its subdomains), ".name" or "*.name" (subdomains only). An
// address or name may have a port. Loopback and "localhost" are always exempt.
bool BypassesProxy(const Url& target, absl::string_view no_proxy);

class ProxyRules {
 public:
  // A variable's name may be in upper or lower case; upper wins.
  static absl::StatusOr<ProxyRules> Create(const ProxyOptions& options);

  // Nullopt for a direct connection.
  [[nodiscard]] std::optional<Url> For(const Url& target) const;

 private:
  std::optional<Url> http_;
  std::optional<Url> https_;
  std::optional<std::string> no_proxy_;  // Unset when there are no exemptions at all.
};

}  // namespace hawser::http
