#include "plugins/tencent/api/client.h"

#include <algorithm>
#include <initializer_list>
#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/cloud/crypto.h"
#include "hawser/cloud/error_text.h"

namespace hawser::tencent {
namespace {

using Cause = cloud::Verdict::Cause;

constexpr const char* kContentType = "application/json";

cloud::Verdict JudgeCode(absl::string_view code, const std::string& message) {
  const auto is = [&](std::initializer_list<absl::string_view> prefixes) {
    return absl::c_any_of(prefixes, [&](auto prefix) { return absl::StartsWith(code, prefix); });
  };
  if (is({"UnauthorizedOperation", "AuthFailure.UnauthorizedOperation"})) {
    return {absl::PermissionDeniedError(message)};
  }
  if (is({"AuthFailure.SignatureExpire"})) {
    return {absl::UnauthenticatedError(message + "; check this machine's clock")};
  }
  if (is({"AuthFailure"})) return {absl::UnauthenticatedError(message), Cause::kStaleCredentials};
  if (is({"RequestLimitExceeded"})) {
    return {absl::ResourceExhaustedError(message), Cause::kThrottled};
  }
  // The container service reports some lasting mistakes as internal errors.
  const bool lasting =
      is({"InternalError.RouteTable", "InternalError.Cidr", "InternalError.Gateway"});
  if (!lasting && is({"InternalError", "InternalServerError", "ServiceUnavailable"})) {
    return {absl::UnavailableError(message), Cause::kServerFault};
  }
  return {absl::FailedPreconditionError(message)};
}

cloud::Effect EffectOf(const std::string& action, const Json& params) {
  if (absl::StartsWith(action, "Describe") || absl::StartsWith(action, "AssumeRole")) {
    return cloud::Effect::kRead;
  }
  return params.contains("ClientToken") ? cloud::Effect::kIdempotentWrite : cloud::Effect::kWrite;
}

// Any list may be null, so only the count tells an empty list from an empty reply.
absl::StatusOr<Page> PageOf(const Json& response, const std::string& action,
                            absl::string_view member, int64_t offset,
                            std::optional<int64_t> limit) {
  const std::optional<int64_t> total = JsonView(response)["TotalCount"].Integer();
  Page page = {.total = total.value_or(0)};
  for (const JsonView item : JsonView(response)[member].Items()) page.items.push_back(item.json());
  const int64_t left = std::max(page.total, offset) - offset;
  if (total.value_or(-1) < 0 || std::ssize(page.items) != std::min(left, limit.value_or(left))) {
    return absl::UnavailableError(absl::StrCat(action, ": the reply's ", member, " is incomplete"));
  }
  return page;
}

}  // namespace

std::string Authorization(const Key& key, absl::string_view product, absl::string_view host,
                          absl::string_view body, absl::Time now) {
  const std::string date = absl::FormatTime("%Y-%m-%d", now, absl::UTCTimeZone());
  const std::string scope = absl::StrCat(date, "/", product, "/tc3_request");
  const std::string canonical =
      absl::StrCat("POST\n/\n\ncontent-type:", kContentType, "\nhost:", host,
                   "\n\ncontent-type;host\n", cloud::Hex(cloud::Sha256(body)));
  const std::string text = absl::StrCat("TC3-HMAC-SHA256\n", absl::ToUnixSeconds(now), "\n", scope,
                                        "\n", cloud::Hex(cloud::Sha256(canonical)));
  std::string digest = "TC3" + key.secret;
  for (const absl::string_view part :
       std::initializer_list<absl::string_view>{date, product, "tc3_request", text}) {
    digest = cloud::HmacSha256(digest, part);
  }
  return absl::StrCat("TC3-HMAC-SHA256 Credential=", key.id, "/", scope,
                      ", SignedHeaders=content-type;host, Signature=", cloud::Hex(digest));
}

cloud::Verdict Judge(const http::Response& reply, Json& response) {
  if (reply.status != 200) {
    // Something on the way has answered, and its status says nothing about the request.
    const Cause cause = cloud::JudgeHttpStatus(reply).cause;
    const std::string message = absl::StrCat("HTTP ", reply.status);
    if (cause == Cause::kThrottled) return {absl::ResourceExhaustedError(message), cause};
    return {absl::UnavailableError(message), cause == Cause::kServerFault ? cause : Cause::kFinal};
  }
  absl::StatusOr<Json> parsed = cloud::ParseJson(reply.body);
  if (!parsed.ok()) {
    return {absl::UnavailableError(
                absl::StrCat("the reply is not one of API 3.0: ", parsed.status().message())),
            Cause::kServerFault};
  }
  Json& document = *parsed;
  const JsonView view = JsonView(document)["Response"];
  const std::string request_id = view["RequestId"].Text();
  if (view["Error"].exists()) {
    const std::string code = view["Error"]["Code"].Text();
    cloud::Verdict verdict =
        JudgeCode(code, absl::StrCat(cloud::ErrorText(code), ": ",
                                     cloud::ErrorText(view["Error"]["Message"].Text()),
                                     " (request ", cloud::ErrorText(request_id), ")"));
    verdict.status = cloud::WithErrorCode(verdict.status, code);
    return verdict;
  }
  if (request_id.empty()) {
    return {absl::UnavailableError("the reply is not one of API 3.0"), Cause::kServerFault};
  }
  response = std::move(document["Response"]);
  return {};
}

absl::StatusOr<Json> Client::Call(const sdk::CallContext& context, Product product,
                                  const std::string& action, const Json& params) const {
  const std::string origin = site_.Origin(product.name);
  const std::string host = origin.substr(origin.find("://") + 3);
  const std::string body = cloud::DumpJson(params);
  Key key;
  Json response;
  cloud::ApiRequest request = {.operation = absl::StrCat(product.name, ":", action),
                               .effect = EffectOf(action, params)};
  request.build = [&]() -> absl::StatusOr<http::Request> {
    if (keys_ != nullptr) {
      HAWSER_ASSIGN_OR_RETURN(key, keys_->Get(context));
    }
    const absl::Time now = absl::Now();
    http::Headers headers = {
        {"Authorization",
         keys_ == nullptr ? "SKIP" : Authorization(key, product.name, host, body, now)},
        {"Content-Type", kContentType},
        {"Host", host},
        {"X-TC-Action", action},
        {"X-TC-Version", product.version},
        {"X-TC-Region", site_.region},
        {"X-TC-Timestamp", absl::StrCat(absl::ToUnixSeconds(now))},
        {"X-TC-Language", "en-US"}};
    if (!key.token.empty()) headers.emplace_back("X-TC-Token", key.token);
    return http::Request{
        .method = "POST", .url = origin + "/", .headers = std::move(headers), .body = body};
  };
  request.judge = [&](const http::Response& reply) { return Judge(reply, response); };
  if (keys_ != nullptr) request.forget_credentials = [&] { keys_->Forget(key); };
  HAWSER_RETURN_IF_ERROR(api_->Send(context, request).status());
  return response;
}

absl::StatusOr<Page> Client::ReadPage(const sdk::CallContext& context, Product product,
                                      const std::string& action, const Json& params,
                                      absl::string_view member) const {
  HAWSER_ASSIGN_OR_RETURN(const Json response, Call(context, product, action, params));
  return PageOf(response, action, member, 0, std::nullopt);
}

absl::StatusOr<Page> Client::ReadPageAt(const sdk::CallContext& context, Product product,
                                        const std::string& action, Json params,
                                        absl::string_view member, int64_t offset) const {
  params["Offset"] = offset;
  params["Limit"] = kPageSize;
  HAWSER_ASSIGN_OR_RETURN(const Json response, Call(context, product, action, params));
  return PageOf(response, action, member, offset, kPageSize);
}

}  // namespace hawser::tencent
