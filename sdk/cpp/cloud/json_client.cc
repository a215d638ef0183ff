#include "hawser/cloud/json_client.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "hawser/base/status.h"
#include "hawser/base/version.h"
#include "hawser/http/url.h"

namespace hawser::cloud {
namespace {

absl::StatusOr<std::string> ResolveUrl(absl::string_view base, absl::string_view target) {
  if (target.empty()) return std::string(base);
  if (!absl::StartsWithIgnoreCase(target, "http://") &&
      !absl::StartsWithIgnoreCase(target, "https://")) {
    return absl::StrCat(absl::StripSuffix(base, "/"), "/", absl::StripPrefix(target, "/"));
  }
  const absl::StatusOr<http::Url> home = http::Url::Parse(base);
  const absl::StatusOr<http::Url> url = http::Url::Parse(target);
  if (!home.ok() || !url.ok() || url->scheme != home->scheme || url->host != home->host ||
      url->effective_port() != home->effective_port() || !url->userinfo.empty()) {
    return absl::FailedPreconditionError("a link leads away from the API's endpoint");
  }
  return std::string(target);
}

}  // namespace

JsonClient::JsonClient(std::shared_ptr<ApiClient> client, JsonClientOptions options)
    : client_(std::move(client)),
      options_(std::make_shared<const JsonClientOptions>(std::move(options))) {}

absl::StatusOr<JsonResponse> JsonClient::Send(const sdk::CallContext& context,
                                              const JsonRequest& request) const {
  const absl::StatusOr<std::string> url = ResolveUrl(options_->base_url, request.url);
  if (!url.ok()) return Annotate(url.status(), request.operation);
  http::Request base = {.method = request.method,
                        .url = *url,
                        .headers = request.headers,
                        .timeout = request.timeout};
  const auto by_default = [&](const char* name, const std::string& value) {
    if (!http::FindHeader(base.headers, name).has_value()) base.headers.emplace_back(name, value);
  };
  by_default("Accept", "application/json");
  by_default("User-Agent", absl::StrCat("hawser/", Version()));
  if (!request.body.is_null()) {
    by_default("Content-Type", "application/json");
    base.body = DumpJson(request.body);
  }

  const bool get = request.method == "GET";
  std::string token;
  Json body;
  ApiRequest call = {.operation = request.operation,
                     .effect = request.effect.value_or(get ? Effect::kRead : Effect::kWrite),
                     .bucket = request.bucket};
  call.build = [&]() -> absl::StatusOr<http::Request> {
    http::Request attempt = base;
    if (options_->tokens == nullptr) return attempt;
    HAWSER_ASSIGN_OR_RETURN(token, options_->tokens->Get(context));
    attempt.headers.emplace_back(options_->token_header, options_->token_prefix + token);
    return attempt;
  };
  call.judge = [&](const http::Response& response) -> Verdict {
    body = nullptr;  // An earlier attempt's may be large.
    absl::StatusOr<Json> parsed = ParseJson(response.body);
    const bool may_lack_body = response.body.empty() && !(get && response.status == 200);
    if (response.ok() && !parsed.ok() && !may_lack_body) {
      return {absl::UnavailableError(absl::StrCat("unreadable reply: ", parsed.status().message())),
              Verdict::Cause::kServerFault};
    }
    body = parsed.ok() ? *std::move(parsed) : Json();
    return options_->judge ? options_->judge(response, JsonView(body)) : JudgeHttpStatus(response);
  };
  if (options_->tokens != nullptr) {
    call.forget_credentials = [&] { options_->tokens->Forget(token); };
  }
  HAWSER_ASSIGN_OR_RETURN(http::Response response, client_->Send(context, call));
  return JsonResponse{response.status, std::move(response.headers), std::move(body)};
}

}  // namespace hawser::cloud
