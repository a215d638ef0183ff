#include "plugins/azure/credentials/tokens.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "hawser/base/secrets.h"
#include "hawser/cloud/crypto.h"
#include "hawser/cloud/oauth.h"
#include "plugins/azure/credentials/certificate.h"

namespace hawser::azure {
namespace {

using Kind = Identity::Kind;

http::Request ManagedRequest(const Identity& identity, const Endpoints& endpoints) {
  const bool hosted = !identity.token_header.empty();
  http::Query query = {{"api-version", hosted ? "2019-08-01" : "2018-02-01"},
                       {"resource", endpoints.audience}};
  const std::string& id = identity.user_assigned_id;
  if (absl::StrContains(absl::AsciiStrToLower(id), "/subscriptions/")) {
    query.emplace_back(hosted ? "mi_res_id" : "msi_res_id", id);
  } else if (!id.empty()) {
    query.emplace_back("client_id", id);
  }
  return {.url = absl::StrCat(identity.token_url, "?", http::EncodeQuery(query)),
          .headers = {hosted ? std::pair("X-IDENTITY-HEADER", identity.token_header)
                             : std::pair("Metadata", std::string("true"))},
          .max_response_bytes = size_t{64} << 10};
}

absl::StatusOr<std::string> SignAssertion(const Identity& identity, const std::string& url) {
  HAWSER_ASSIGN_OR_RETURN(const ClientCertificate certificate,
                          ReadClientCertificate(identity.file, identity.certificate_password));
  const int64_t now = absl::ToUnixSeconds(absl::Now());
  return cloud::SignJwt({{"x5t", absl::WebSafeBase64Escape(cloud::Sha1(certificate.der))},
                         {"x5c", cloud::Json::array({absl::Base64Escape(certificate.der)})}},
                        {{"aud", url},
                         {"iss", identity.client_id},
                         {"sub", identity.client_id},
                         {"jti", cloud::RandomUuid()},
                         {"nbf", now},
                         {"exp", now + 600}},
                        certificate.private_key_pem);
}

absl::StatusOr<http::Request> ApplicationRequest(const Identity& identity,
                                                 const Endpoints& endpoints,
                                                 const std::string& tenant) {
  const absl::string_view authority = absl::StripSuffix(endpoints.authority, "/");
  // Azure Stack's own directory has no tenants, and its address may end in the word already.
  const std::string url =
      Same(tenant, "adfs") || absl::EndsWith(authority, "/adfs")
          ? absl::StrCat(absl::StripSuffix(authority, "/adfs"), "/adfs/oauth2/token")
          : absl::StrCat(authority, "/", http::EscapeSegment(tenant), "/oauth2/v2.0/token");
  http::Query form = {{"grant_type", "client_credentials"},
                      {"client_id", identity.client_id},
                      {"scope", endpoints.audience + "/.default"}};
  if (identity.kind == Kind::kSecret) {
    form.emplace_back("client_secret", identity.secret);
  } else {
    HAWSER_ASSIGN_OR_RETURN(const std::string assertion, identity.kind == Kind::kWorkload
                                                             ? cloud::ReadSecretFile(identity.file)
                                                             : SignAssertion(identity, url));
    form.emplace_back("client_assertion_type",
                      "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
    form.emplace_back("client_assertion", assertion);
  }
  return cloud::FormRequest(url, form);
}

}  // namespace

absl::Status CheckIdentityFile(const Identity& identity) {
  if (identity.kind == Kind::kWorkload) {
    return Annotate(cloud::ReadSecretFile(identity.file).status(), "aadFederatedTokenFile");
  }
  if (identity.kind != Kind::kCertificate) return absl::OkStatus();
  return Annotate(ReadClientCertificate(identity.file, identity.certificate_password).status(),
                  "aadClientCertPath");
}

std::shared_ptr<cloud::TokenCache> MakeTokens(std::shared_ptr<cloud::ApiClient> client,
                                              const Identity& identity, const Endpoints& endpoints,
                                              const std::string& tenant) {
  auto fetch =
      [=, client = std::move(client)](
          const sdk::CallContext& context) -> absl::StatusOr<cloud::Expiring<std::string>> {
    // Again, or the tokens of many days would push it out of the list.
    RegisterSecret(identity.secret);
    if (identity.kind == Kind::kManaged) {
      return cloud::RequestAccessToken(*client, context, "identity:Token",
                                       ManagedRequest(identity, endpoints));
    }
    HAWSER_ASSIGN_OR_RETURN(const http::Request request,
                            ApplicationRequest(identity, endpoints, tenant));
    return cloud::RequestAccessToken(*client, context, "login:Token", request);
  };
  return std::make_shared<cloud::TokenCache>(std::move(fetch),
                                             cloud::CredentialOptions{.files = {identity.file}});
}

}  // namespace hawser::azure
