#include "hawser/cloud/oauth.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/crypto.h"

namespace hawser::cloud {
namespace {

Verdict JudgeTokenReply(const http::Response& response) {
  Verdict verdict = JudgeHttpStatus(response);
  if (verdict.status.ok() || verdict.cause == Verdict::Cause::kThrottled ||
      verdict.cause == Verdict::Cause::kServerFault) {
    return verdict;
  }
  std::string message(verdict.status.message());
  const Json body = ParseJson(response.body).value_or(Json());
  for (const char* key : {"error", "error_description"}) {
    const std::string text = JsonView(body)[key].Text();
    if (!text.empty()) absl::StrAppend(&message, ": ", QuotedExcerpt(text));
  }
  return {absl::UnauthenticatedError(message)};
}

}  // namespace

http::Request FormRequest(std::string url, const http::Query& form) {
  return {.method = "POST",
          .url = std::move(url),
          .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
          .body = http::EncodeQuery(form)};
}

absl::StatusOr<Expiring<std::string>> RequestAccessToken(ApiClient& client,
                                                         const sdk::CallContext& context,
                                                         std::string operation,
                                                         const http::Request& request) {
  const absl::Time asked = absl::Now();
  const ApiRequest call = {.operation = std::move(operation),
                           .effect = Effect::kRead,
                           .build = [&] { return request; },
                           .judge = JudgeTokenReply};
  HAWSER_ASSIGN_OR_RETURN(const http::Response response, client.Send(context, call));
  const Json body = ParseJson(response.body).value_or(Json());
  const std::string token = JsonView(body)["access_token"].Text();
  const int64_t lifetime = JsonView(body)["expires_in"].Integer().value_or(0);
  RegisterSecret(token);
  if (token.empty() || lifetime <= 0) {
    return absl::UnavailableError(
        absl::StrCat(call.operation, ": the reply lacks access_token or expires_in"));
  }
  return Expiring<std::string>{token, asked + absl::Seconds(lifetime)};
}

absl::StatusOr<std::string> SignJwt(Json header, const Json& claims,
                                    absl::string_view private_key_pem) {
  header["alg"] = "RS256";
  header["typ"] = "JWT";
  std::string token = absl::StrCat(absl::WebSafeBase64Escape(DumpJson(header)), ".",
                                   absl::WebSafeBase64Escape(DumpJson(claims)));
  HAWSER_ASSIGN_OR_RETURN(const std::string signature, SignRsaSha256(private_key_pem, token));
  absl::StrAppend(&token, ".", absl::WebSafeBase64Escape(signature));
  RegisterSecret(token);
  return token;
}

}  // namespace hawser::cloud
