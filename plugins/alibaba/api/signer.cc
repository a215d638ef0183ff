#include "plugins/alibaba/api/signer.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

#include "hawser/cloud/crypto.h"

namespace hawser::alibaba {
namespace {

std::string Timestamp(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

std::string Encoded(const Fields& fields) { return http::EncodeQuery(fields.Parameters()); }

http::Request Post(const RpcCall& call, const Fields& query) {
  http::Request request = {.method = "POST",
                           .url = absl::StrCat(call.scheme, "://", call.host,
                                               query.empty() ? "/" : "/?", Encoded(query)),
                           .body = Encoded(call.form),
                           .timeout = absl::Seconds(20)};
  request.headers.emplace_back("content-type", "application/x-www-form-urlencoded");
  return request;
}

Fields CommonQuery(const RpcCall& call) {
  return call.query.With({{"Action", call.action},
                          {"Version", call.version},
                          {"Format", "JSON"},
                          {"Timestamp", Timestamp(call.now)}});
}

}  // namespace

http::Request Unsigned(const RpcCall& call) { return Post(call, CommonQuery(call)); }

http::Request SignV1(const RpcCall& call, const Credentials& credentials) {
  Fields query = CommonQuery(call).With({{"AccessKeyId", credentials.key_id},
                                         {"SignatureMethod", "HMAC-SHA1"},
                                         {"SignatureVersion", "1.0"},
                                         {"SignatureNonce", call.nonce}});
  if (!credentials.token.empty()) query["SecurityToken"] = credentials.token;
  const std::string text = "POST&%2F&" + http::Escape(Encoded(query.With(call.form)));
  query["Signature"] = absl::Base64Escape(cloud::HmacSha1(credentials.secret + "&", text));
  return Post(call, query);
}

http::Request SignV3(const RpcCall& call, const Credentials& credentials) {
  http::Request request = Post(call, call.query);
  const std::string body_hash = cloud::Hex(cloud::Sha256(request.body));
  StringMap headers = {{"host", call.host},
                       {"x-acs-action", call.action},
                       {"x-acs-version", call.version},
                       {"x-acs-date", Timestamp(call.now)},
                       {"x-acs-signature-nonce", call.nonce},
                       {"x-acs-content-sha256", body_hash}};
  headers.insert(request.headers.begin(), request.headers.end());
  if (!credentials.token.empty()) {
    headers["x-acs-accesskey-id"] = credentials.key_id;
    headers["x-acs-security-token"] = credentials.token;
  }
  std::string lines;
  std::string names;
  for (const auto& [name, value] : headers) {
    absl::StrAppend(&lines, name, ":", value, "\n");
    absl::StrAppend(&names, names.empty() ? "" : ";", name);
  }
  const std::string canonical =
      absl::StrCat("POST\n/\n", Encoded(call.query), "\n", lines, "\n", names, "\n", body_hash);
  const std::string signature = cloud::Hex(cloud::HmacSha256(
      credentials.secret, "ACS3-HMAC-SHA256\n" + cloud::Hex(cloud::Sha256(canonical))));
  headers.erase("host");
  headers["authorization"] = absl::StrCat("ACS3-HMAC-SHA256 Credential=", credentials.key_id,
                                          ",SignedHeaders=", names, ",Signature=", signature);
  request.headers.assign(headers.begin(), headers.end());
  return request;
}

}  // namespace hawser::alibaba
