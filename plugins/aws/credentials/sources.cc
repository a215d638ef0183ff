#include "plugins/aws/credentials/sources.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/cloud/json.h"
#include "hawser/cloud/secret_files.h"
#include "hawser/http/url.h"
#include "plugins/aws/config/arn.h"
#include "plugins/aws/credentials/metadata.h"
#include "plugins/aws/credentials/profiles.h"
#include "plugins/aws/query/query_client.h"

namespace hawser::aws {
namespace {

using Fetched = absl::StatusOr<cloud::Expiring<Credentials>>;

// Every set of credentials passes through here. An empty `expiration` means never.
Fetched Accept(Credentials credentials, absl::string_view expiration) {
  RegisterSecret(credentials.access_key_id);
  RegisterSecret(credentials.secret_access_key);
  RegisterSecret(credentials.token);
  absl::Time expires = absl::InfiniteFuture();
  if (credentials.access_key_id.empty() || credentials.secret_access_key.empty() ||
      (!expiration.empty() &&
       !absl::ParseTime(absl::RFC3339_full, expiration, &expires, nullptr))) {
    return absl::UnavailableError("the reply holds no usable credentials");
  }
  return cloud::Expiring<Credentials>{std::move(credentials), expires};
}

Fetched FromJson(absl::string_view text) {
  const cloud::Json json = cloud::ParseJson(text).value_or(cloud::Json());
  const cloud::JsonView view(json);
  return Accept({view["AccessKeyId"].Text(), view["SecretAccessKey"].Text(), view["Token"].Text()},
                view["Expiration"].Text());
}

Fetched FromSts(const sdk::CallContext& context, const QueryClient& sts, absl::string_view action,
                const Role& role, Params params = {}) {
  params.Set("RoleArn", role.arn)
      .Set("RoleSessionName", role.session_name.empty()
                                  ? absl::StrCat("hawser-", absl::ToUnixSeconds(absl::Now()))
                                  : role.session_name);
  if (role.duration_seconds != 0) params.Set("DurationSeconds", role.duration_seconds);
  if (action == "AssumeRole") params.SetUnlessEmpty("ExternalId", role.external_id);
  const absl::StatusOr<Xml> result = sts.Read(context, action, params);
  if (!result.ok()) return Annotate(result.status(), role.arn);
  const Xml xml = result->Child("Credentials");
  return Accept({xml.Text("AccessKeyId"), xml.Text("SecretAccessKey"), xml.Text("SessionToken")},
                xml.Text("Expiration"));
}

Fetched FromContainer(const sdk::CallContext& context, const std::string& url,
                      const Network& network) {
  std::string token = network.environment.Get("AWS_CONTAINER_AUTHORIZATION_TOKEN");
  RegisterSecret(token);
  const std::string file = network.environment.Get("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
  if (!file.empty()) {
    HAWSER_ASSIGN_OR_RETURN(token, cloud::ReadSecretFile(file));
  }
  http::Request request = {
      .url = url, .timeout = absl::Seconds(10), .max_response_bytes = size_t{64} << 10};
  if (!token.empty()) request.headers.emplace_back("Authorization", token);
  HAWSER_ASSIGN_OR_RETURN(const http::Response response,
                          network.local->Send(context, {.operation = "container:GetCredentials",
                                                        .effect = cloud::Effect::kRead,
                                                        .build = [&] { return request; }}));
  return FromJson(response.body);
}

Fetched FromInstance(const sdk::CallContext& context, const std::string& url,
                     const Network& network) {
  constexpr absl::string_view kRoles = "/latest/meta-data/iam/security-credentials/";
  MetadataClient metadata(network.local, url, network.environment);
  const absl::StatusOr<std::string> roles = metadata.Get(context, "GetRole", kRoles);
  if (absl::IsNotFound(roles.status())) {
    return absl::UnauthenticatedError("the instance has no IAM role");
  }
  HAWSER_RETURN_IF_ERROR(roles.status());
  const std::string role = http::EscapeSegment(roles->substr(0, roles->find('\n')));
  HAWSER_ASSIGN_OR_RETURN(const std::string document,
                          metadata.Get(context, "GetCredentials", absl::StrCat(kRoles, role)));
  return FromJson(document);
}

Fetched FromSource(const sdk::CallContext& context, const Recipe& recipe, const Endpoint& sts,
                   const Network& network) {
  switch (recipe.source) {
    case Recipe::Source::kKeys:
      return Accept(recipe.keys, "");
    case Recipe::Source::kWebIdentity: {
      HAWSER_ASSIGN_OR_RETURN(const std::string token, cloud::ReadSecretFile(recipe.token_file));
      return FromSts(context, QueryClient(network.api, sts, nullptr), "AssumeRoleWithWebIdentity",
                     recipe.web_role, Params().Set("WebIdentityToken", token));
    }
    case Recipe::Source::kContainer:
      return FromContainer(context, recipe.url, network);
    case Recipe::Source::kInstance:
      return FromInstance(context, recipe.url, network);
    case Recipe::Source::kNone:
      break;
  }
  return absl::UnauthenticatedError(
      "there are no keys, web identity, profile, container endpoint or instance role to use");
}

Fetched Follow(const sdk::CallContext& context, Recipe recipe, const Endpoint& sts,
               const Network& network) {
  if (!recipe.profile.empty()) {
    HAWSER_ASSIGN_OR_RETURN(recipe, ProfileRecipe(network.environment));
  }
  Fetched fetched = FromSource(context, recipe, sts, network);
  for (const Role& role : recipe.roles) {
    if (!fetched.ok()) break;
    const auto before =
        std::make_shared<CredentialSource>([fetched](const sdk::CallContext&) { return fetched; });
    fetched = FromSts(context, QueryClient(network.api, sts, before), "AssumeRole", role);
  }
  return fetched;
}

}  // namespace

std::shared_ptr<CredentialSource> MakeCredentialSource(const Recipe& recipe, const Config& config,
                                                       const Endpoint& sts,
                                                       const Network& network) {
  cloud::CredentialOptions options;
  if (!recipe.profile.empty()) options.files = ProfileFiles(network.environment);
  auto base = std::make_shared<CredentialSource>(
      [=](const sdk::CallContext& context) -> Fetched {
        Fetched fetched = Follow(context, recipe, sts, network);
        if (fetched.ok()) return fetched;
        return Annotate(fetched.status(), absl::StrCat("credentials (", recipe.Describe(), ")"));
      },
      options);
  if (config.role_arn.empty()) return base;

  // A role's trust policy can demand these, against a confused deputy.
  http::Headers headers = {
      {"x-amz-source-account", Arn::Parse(config.role_arn).value_or(Arn()).account}};
  if (!config.source_arn.empty()) headers.emplace_back("x-amz-source-arn", config.source_arn);
  return std::make_shared<CredentialSource>(
      [client = QueryClient(network.api, sts, base, headers), role = Role{.arn = config.role_arn}](
          const sdk::CallContext& context) { return FromSts(context, client, "AssumeRole", role); },
      options);
}

}  // namespace hawser::aws
