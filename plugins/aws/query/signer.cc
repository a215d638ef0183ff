#include "plugins/aws/query/signer.h"

#include <map>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

#include "hawser/base/status.h"
#include "hawser/cloud/crypto.h"
#include "hawser/http/url.h"

namespace hawser::aws {

absl::Status Sign(http::Request& request, const Credentials& credentials, const Endpoint& endpoint,
                  absl::Time now) {
  HAWSER_ASSIGN_OR_RETURN(http::Url url, http::Url::Parse(request.url));
  // The Host header has no default port, and must be as it is signed.
  if (url.port == (url.scheme == "https" ? 443 : 80)) url.port = 0;
  if (url.path.empty()) url.path = "/";
  request.url = url.ToString();

  const std::string time = absl::FormatTime("%Y%m%dT%H%M%SZ", now, absl::UTCTimeZone());
  request.headers.emplace_back("X-Amz-Date", time);
  if (!credentials.token.empty()) {
    request.headers.emplace_back("X-Amz-Security-Token", credentials.token);
  }
  std::map<std::string, std::string> headers = {{"host", url.authority()}};
  for (const auto& [name, value] : request.headers) {
    headers[absl::AsciiStrToLower(name)] =
        absl::StrJoin(absl::StrSplit(value, ' ', absl::SkipEmpty()), " ");
  }
  std::string lines;
  std::string names;
  for (const auto& [name, value] : headers) {
    absl::StrAppend(&lines, name, ":", value, "\n");
    absl::StrAppend(&names, names.empty() ? "" : ";", name);
  }
  // The path is escaped a second time.
  const std::string path = absl::StrReplaceAll(http::Escape(url.path), {{"%2F", "/"}});
  const std::string canonical = absl::StrCat(request.method, "\n", path, "\n\n", lines, "\n", names,
                                             "\n", cloud::Hex(cloud::Sha256(request.body)));

  const std::string scope[] = {time.substr(0, 8), endpoint.signing_region, endpoint.signing_name,
                               "aws4_request"};
  std::string key = "AWS4" + credentials.secret_access_key;
  for (const std::string& part : scope) key = cloud::HmacSha256(key, part);
  const std::string to_sign =
      absl::StrCat("AWS4-HMAC-SHA256\n", time, "\n", absl::StrJoin(scope, "/"), "\n",
                   cloud::Hex(cloud::Sha256(canonical)));
  request.headers.emplace_back(
      "Authorization", absl::StrCat("AWS4-HMAC-SHA256 Credential=", credentials.access_key_id, "/",
                                    absl::StrJoin(scope, "/"), ", SignedHeaders=", names,
                                    ", Signature=", cloud::Hex(cloud::HmacSha256(key, to_sign))));
  return absl::OkStatus();
}

}  // namespace hawser::aws
