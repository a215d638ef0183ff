#include "plugins/tencent/api/credentials.h"

#include <string>

#include "absl/strings/ascii.h"

#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/secret_files.h"
#include "hawser/http/url.h"

namespace hawser::tencent {
namespace {

using FetchedKey = absl::StatusOr<cloud::Expiring<Key>>;

FetchedKey TemporaryKey(JsonView fields, JsonView expires) {
  Key key;
  HAWSER_ASSIGN_OR_RETURN(key.id, fields.RequiredText("TmpSecretId"));
  HAWSER_ASSIGN_OR_RETURN(key.secret, fields.RequiredText("TmpSecretKey"));
  HAWSER_ASSIGN_OR_RETURN(key.token, fields.RequiredText("Token"));
  for (const std::string& secret : {key.id, key.secret, key.token}) RegisterSecret(secret);
  const std::optional<int64_t> seconds = expires.Integer();
  if (!seconds.has_value()) return absl::UnavailableError("the reply has no ExpiredTime");
  return cloud::Expiring<Key>{key, absl::FromUnixSeconds(*seconds)};
}

FetchedKey AssumeRole(const sdk::CallContext& context, const Client& sts,
                      const WebIdentity& identity) {
  HAWSER_ASSIGN_OR_RETURN(const std::string token, cloud::ReadSecretFile(identity.token_file));
  HAWSER_ASSIGN_OR_RETURN(const Json reply, sts.Call(context, kSts, "AssumeRoleWithWebIdentity",
                                                     {{"ProviderId", identity.provider_id},
                                                      {"WebIdentityToken", token},
                                                      {"RoleArn", identity.role_arn},
                                                      {"RoleSessionName", "hawser"},
                                                      {"DurationSeconds", 7200}}));
  return TemporaryKey(JsonView(reply)["Credentials"], JsonView(reply)["ExpiredTime"]);
}

FetchedKey InstanceRole(const sdk::CallContext& context, cloud::ApiClient& metadata,
                        const std::string& origin) {
  const auto get = [&](const char* operation, const std::string& role) {
    const http::Request request = {
        .url = origin + "/latest/meta-data/cam/security-credentials/" + http::EscapeSegment(role),
        .timeout = absl::Seconds(5),
        .max_response_bytes = size_t{64} << 10};
    return metadata.Send(
        context,
        {.operation = operation, .effect = cloud::Effect::kRead, .build = [&] { return request; }});
  };
  HAWSER_ASSIGN_OR_RETURN(const http::Response listing, get("metadata:GetRole", ""));
  const std::string role(absl::StripAsciiWhitespace(listing.body));
  if (role.empty()) return absl::UnauthenticatedError("the instance has no role");
  HAWSER_ASSIGN_OR_RETURN(const http::Response reply, get("metadata:GetCredentials", role));
  const Json json = cloud::ParseJson(reply.body).value_or(Json());
  const JsonView fields(json);
  if (fields["Code"].Text() != "Success") {
    return absl::UnauthenticatedError("the metadata service answered with the code " +
                                      QuotedExcerpt(fields["Code"].Text()));
  }
  return TemporaryKey(fields, fields["ExpiredTime"]);
}

}  // namespace

std::shared_ptr<KeySource> MakeKeySource(const Config& config, const Network& network) {
  return std::make_shared<KeySource>([=](const sdk::CallContext& context) -> FetchedKey {
    if (config.key.has_value()) return cloud::Expiring<Key>{*config.key};
    if (config.web_identity.has_value()) {
      Site site = config.site;
      site.region = config.web_identity->region;
      return AssumeRole(context, Client(network.api, site, nullptr), *config.web_identity);
    }
    FetchedKey key = InstanceRole(context, *network.metadata, config.metadata_endpoint);
    if (key.ok()) return key;
    return Annotate(key.status(), "no key is configured, and the instance's role cannot be had");
  });
}

}  // namespace hawser::tencent
