// Building URLs in which users' text stays text, and taking them apart.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hawser::http {

// Percent-encodes every byte but letters, digits and "-._~", in upper case: right for a query's
// names and values, for forms and for request signatures.
std::string Escape(absl::string_view text);

// The same for one segment of a path, where "." and ".." are encoded too.
std::string EscapeSegment(absl::string_view text);

using Query = std::vector<std::pair<std::string, std::string>>;

// "a=1&b=2", escaped, in the order given.
std::string EncodeQuery(const Query& query);

// Whether `text` is a host's name or an IP address, with no port or brackets.
bool IsHost(absl::string_view text);

struct Url {
  std::string scheme;    // In lower case.
  std::string userinfo;  // As written, without the "@".
  std::string host;      // In lower case. An IPv6 address has no brackets.
  int port = 0;          // Zero if none is written.
  std::string path;      // As written; may be empty.
  std::string query;     // As written, without the "?".

  // Reads "scheme://[userinfo@]host[:port][/path][?query]". Spaces, control characters and a
  // fragment are errors. An error does not quote the text, which may hold a secret.
  static absl::StatusOr<Url> Parse(absl::string_view text);

  // "host" or "host:port", as in a Host header.
  [[nodiscard]] std::string authority() const;
  // The port, or else the scheme's own.
  [[nodiscard]] int effective_port() const;
  [[nodiscard]] std::string ToString() const;
};

}  // namespace hawser::http
