#include "plugins/aws/credentials/metadata.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "hawser/base/secrets.h"
#include "hawser/base/status.h"

namespace hawser::aws {
namespace {

constexpr int kTokenSeconds = 21'600;
constexpr size_t kMaxMetadataBytes = size_t{64} << 10;

}  // namespace

MetadataClient::MetadataClient(std::shared_ptr<cloud::ApiClient> client, absl::string_view url,
                               const cloud::Environment& environment)
    : client_(std::move(client)),
      url_(absl::StripSuffix(url, "/")),
      allow_v1_(!environment.IsTrue("AWS_EC2_METADATA_V1_DISABLED")),
      token_([this](const sdk::CallContext& context) { return FetchToken(context); }) {}

absl::StatusOr<cloud::Expiring<std::string>> MetadataClient::FetchToken(
    const sdk::CallContext& context) {
  const http::Request request = {
      .method = "PUT",
      .url = url_ + "/latest/api/token",
      .headers = {{"X-aws-ec2-metadata-token-ttl-seconds", absl::StrCat(kTokenSeconds)}},
      .timeout = absl::Seconds(2),
      .max_response_bytes = kMaxMetadataBytes};
  const absl::Time asked = absl::Now();
  bool refused = false;
  const absl::StatusOr<http::Response> response =
      client_->Send(context, {.operation = "imds:GetToken",
                              .effect = cloud::Effect::kRead,
                              .build = [&] { return request; },
                              .judge =
                                  [&](const http::Response& reply) {
                                    refused = reply.status >= 403 && reply.status <= 405;
                                    return cloud::JudgeHttpStatus(reply);
                                  }});
  if (response.ok()) {
    const std::string token(absl::StripAsciiWhitespace(response->body));
    RegisterSecret(token);
    return cloud::Expiring<std::string>{token, asked + absl::Seconds(kTokenSeconds)};
  }
  // The token's reply, alone of all, is dropped after the instance's hop limit.
  const bool silent = absl::IsDeadlineExceeded(response.status()) && context.CheckActive().ok();
  if (allow_v1_ && (refused || silent)) {
    return cloud::Expiring<std::string>{"", absl::Now() + absl::Minutes(1)};
  }
  if (!silent) return response.status();
  return Annotate(response.status(), "is the instance's metadata hop limit too low for a Pod?");
}

absl::StatusOr<std::string> MetadataClient::Get(const sdk::CallContext& context,
                                                absl::string_view name, absl::string_view path) {
  std::string token;
  cloud::ApiRequest call = {.operation = absl::StrCat("imds:", name),
                            .effect = cloud::Effect::kRead,
                            .forget_credentials = [&] { token_.Forget(token); }};
  call.build = [&]() -> absl::StatusOr<http::Request> {
    HAWSER_ASSIGN_OR_RETURN(token, token_.Get(context));
    http::Request request = {.url = absl::StrCat(url_, path),
                             .timeout = absl::Seconds(5),
                             .max_response_bytes = kMaxMetadataBytes};
    if (!token.empty()) request.headers.emplace_back("X-aws-ec2-metadata-token", token);
    return request;
  };
  HAWSER_ASSIGN_OR_RETURN(const http::Response response, client_->Send(context, call));
  return std::string(absl::StripAsciiWhitespace(response.body));
}

}  // namespace hawser::aws
