#include "plugins/alibaba/api/metadata.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/secrets.h"
#include "hawser/base/status.h"

namespace hawser::alibaba {

Metadata::Metadata(std::shared_ptr<cloud::ApiClient> api, std::string url, bool use_tokens)
    : api_(std::move(api)),
      url_(std::move(url)),
      use_tokens_(use_tokens),
      token_(
          [this](const sdk::CallContext& context) -> absl::StatusOr<cloud::Expiring<std::string>> {
            constexpr int kSeconds = 21'600;
            const absl::Time expires = absl::Now() + absl::Seconds(kSeconds);
            http::Request request = {.method = "PUT", .url = url_ + "/latest/api/token"};
            request.headers.emplace_back("X-aliyun-ecs-metadata-token-ttl-seconds",
                                         absl::StrCat(kSeconds));
            HAWSER_ASSIGN_OR_RETURN(const std::string token, Send(context, request, false));
            RegisterSecret(token);
            return cloud::Expiring<std::string>{token, expires};
          }) {}

absl::StatusOr<std::string> Metadata::Document(const sdk::CallContext& context,
                                               absl::string_view path) {
  auto text = Send(context, {.url = absl::StrCat(url_, "/latest/meta-data/", path)}, use_tokens_);
  if (text.ok()) return text;
  return absl::UnavailableError(absl::StrCat("cannot read ", path, ": ", text.status().message()));
}

absl::StatusOr<std::string> Metadata::FirstLine(const sdk::CallContext& context,
                                                absl::string_view path) {
  HAWSER_ASSIGN_OR_RETURN(const std::string text, Document(context, path));
  return text.substr(0, text.find_first_of("\r\n"));
}

absl::StatusOr<std::string> Metadata::Send(const sdk::CallContext& context,
                                           const http::Request& request, bool with_token) {
  std::string token;
  cloud::ApiRequest call = {.operation = "metadata:" + request.method,
                            .effect = cloud::Effect::kRead};
  call.build = [&]() -> absl::StatusOr<http::Request> {
    http::Request built = request;
    built.timeout = absl::Seconds(5);
    built.max_response_bytes = size_t{64} << 10;
    if (with_token) {
      HAWSER_ASSIGN_OR_RETURN(token, token_.Get(context));
      built.headers.emplace_back("X-aliyun-ecs-metadata-token", token);
    }
    return built;
  };
  call.judge = [&](const http::Response& response) {
    cloud::Verdict verdict = cloud::JudgeHttpStatus(response);
    if (response.status == 403) verdict.cause = cloud::Verdict::Cause::kStaleCredentials;
    return verdict;
  };
  if (with_token) call.forget_credentials = [&] { token_.Forget(token); };
  HAWSER_ASSIGN_OR_RETURN(const http::Response response, api_->Send(context, call));
  const absl::string_view text = absl::StripAsciiWhitespace(response.body);
  if (text.empty()) return absl::UnavailableError("the metadata service's answer is empty");
  return std::string(text);
}

}  // namespace hawser::alibaba
