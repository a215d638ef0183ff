#include "plugins/gcp/credentials/credentials.h"

#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/cloud/oauth.h"
#include "plugins/gcp/credentials/key_file.h"

namespace hawser::gcp {
namespace {

using cloud::Json;
using cloud::JsonView;
using Token = cloud::Expiring<std::string>;

constexpr char kScope[] = "https://www.googleapis.com/auth/cloud-platform";
constexpr char kKeyFileVariable[] = "GOOGLE_APPLICATION_CREDENTIALS";
// Any sooner, and the metadata server answers with the token that it gave before.
constexpr absl::Duration kRenewalMargin = absl::Seconds(225);

// The requests of one renewal.
struct Renewal {
  absl::StatusOr<std::string> Fetch(const char* operation, const http::Request& request) const {
    HAWSER_ASSIGN_OR_RETURN(
        http::Response response,
        client.Send(context, {.operation = operation, .effect = cloud::Effect::kRead, .build = [&] {
                                return request;
                              }}));
    return std::move(response.body);
  }

  // Trades one token for another, as both `token-url` and impersonation do.
  absl::StatusOr<Token> Trade(const char* operation, const std::string& url, const Token& bearer,
                              const std::string& body) const {
    HAWSER_ASSIGN_OR_RETURN(
        const std::string text,
        Fetch(operation, {.method = "POST",
                          .url = url,
                          .headers = {{"Authorization", "Bearer " + bearer.value},
                                      {"Content-Type", "application/json"}},
                          .body = body}));
    const Json reply = cloud::ParseJson(text).value_or(Json());
    const std::string token = JsonView(reply)["accessToken"].Text();
    const std::optional<absl::Time> expires = JsonView(reply)["expireTime"].Time();
    RegisterSecret(token);
    if (token.empty() || !expires.has_value()) {
      return absl::UnavailableError(
          absl::StrCat(operation, ": the reply lacks accessToken or expireTime"));
    }
    return Token{token, *expires};
  }

  absl::StatusOr<Token> Grant(const KeyFile& file, const http::Query& form) const {
    return cloud::RequestAccessToken(client, context, "oauth.token",
                                     cloud::FormRequest(file.token_url, form));
  }

  absl::StatusOr<Token> LogIn(const KeyFile& file, const ServiceAccountKey& key) const {
    // Backdated, since Google refuses a token from the future.
    const int64_t issued = absl::ToUnixSeconds(absl::Now()) - 10;
    Json claims = {{"iss", key.email}, {"scope", kScope}, {"iat", issued}, {"exp", issued + 3600}};
    // Other universes have no token endpoint, and take the signed token itself.
    const bool self_signed = file.universe != kDefaultUniverse;
    claims[self_signed ? "sub" : "aud"] = self_signed ? key.email : file.token_url;
    HAWSER_ASSIGN_OR_RETURN(const std::string jwt,
                            cloud::SignJwt({{"kid", key.key_id}}, claims, key.private_key));
    if (self_signed) return Token{jwt, absl::FromUnixSeconds(issued + 3600)};
    return Grant(
        file, {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"}, {"assertion", jwt}});
  }

  absl::StatusOr<Token> LogIn(const KeyFile& file, const AuthorizedUser& user) const {
    return Grant(file, {{"grant_type", "refresh_token"},
                        {"client_id", user.client_id},
                        {"client_secret", user.client_secret},
                        {"refresh_token", user.refresh_token}});
  }

  absl::StatusOr<Token> LogIn(const KeyFile& file, const ExternalAccount& account) const {
    HAWSER_ASSIGN_OR_RETURN(
        std::string subject,
        account.file.empty()
            ? Fetch("subjectToken.get", {.url = account.url, .headers = account.headers})
            : cloud::ReadSecretFile(account.file));
    if (!account.json_field.empty()) {
      const Json document = cloud::ParseJson(subject).value_or(Json());
      subject = JsonView(document)[account.json_field].Text();
    }
    absl::StripAsciiWhitespace(&subject);
    if (subject.empty()) return absl::UnauthenticatedError("credential_source holds no token");
    RegisterSecret(subject);
    return Grant(file, {{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                        {"audience", account.audience},
                        {"scope", kScope},
                        {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
                        {"subject_token", subject},
                        {"subject_token_type", account.subject_token_type}});
  }

  absl::StatusOr<Token> FromKeyFile(const std::string& path) const {
    HAWSER_ASSIGN_OR_RETURN(const KeyFile file, ReadKeyFile(path));
    HAWSER_ASSIGN_OR_RETURN(
        Token token,
        std::visit([&](const auto& identity) { return LogIn(file, identity); }, file.identity));
    for (const Impersonation& step : file.impersonations) {
      Json body = {{"scope", Json::array({kScope})},
                   {"lifetime", absl::StrCat(step.lifetime_seconds, "s")}};
      if (!step.delegates.empty()) body["delegates"] = step.delegates;
      HAWSER_ASSIGN_OR_RETURN(
          token, Trade("iam.generateAccessToken", step.url, token, cloud::DumpJson(body)));
    }
    return token;
  }

  cloud::ApiClient& client;
  const sdk::CallContext& context;
};

// Empty if there is none.
std::string FindKeyFile(const cloud::Environment& environment) {
  std::string path = environment.Get(kKeyFileVariable);
  if (!path.empty() || environment.Get("HOME").empty()) return path;
  path = environment.Get("HOME") + "/.config/gcloud/application_default_credentials.json";
  std::error_code error;
  return std::filesystem::exists(path, error) ? path : "";
}

}  // namespace

absl::StatusOr<Credentials> ChooseCredentials(const Config& config,
                                              const cloud::Environment& environment,
                                              const Metadata& metadata,
                                              std::shared_ptr<cloud::ApiClient> client) {
  const bool by_default = config.token_url == "nil";
  if (!by_default && !environment.Get(kKeyFileVariable).empty()) {
    LogWarning(
        "GOOGLE_APPLICATION_CREDENTIALS has no effect without token-url = nil in the config");
  }
  Credentials credentials = {.description = "the metadata server", .universe = kDefaultUniverse};
  cloud::TokenCache::Fetch fetch = [metadata](const sdk::CallContext& context) {
    return metadata.GetToken(context);
  };
  const std::string path = by_default ? FindKeyFile(environment) : "";
  if (!path.empty()) {
    HAWSER_ASSIGN_OR_RETURN(const KeyFile file, ReadKeyFile(path));
    credentials = {.description = absl::StrCat(file.type, " in ", path), .universe = file.universe};
    fetch = [client, path](const sdk::CallContext& context) {
      return Renewal{*client, context}.FromKeyFile(path);
    };
  } else if (!by_default && !config.token_url.empty()) {
    credentials.description = "token-url";
    fetch = [client, metadata, config](const sdk::CallContext& context) -> absl::StatusOr<Token> {
      HAWSER_ASSIGN_OR_RETURN(const Token own, metadata.GetToken(context));
      return Renewal{*client, context}.Trade(kTokenUrlOperation, config.token_url, own,
                                             config.token_body);
    };
  }
  credentials.tokens = std::make_shared<cloud::TokenCache>(
      std::move(fetch), cloud::CredentialOptions{.margin = kRenewalMargin, .files = {path}});
  return credentials;
}

}  // namespace hawser::gcp
