#include "plugins/openstack/api/keystone.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "plugins/openstack/api/errors.h"

namespace hawser::openstack {
namespace {

struct ApiFacts {
  const char* name;
  // The best first.
  std::vector<const char*> types;
};

const std::map<Api, ApiFacts>& AllApis() {
  static const auto* const kApis = new std::map<Api, ApiFacts>{
      {Api::kNova, {"nova", {"compute"}}},
      {Api::kNeutron, {"neutron", {"network"}}},
      {Api::kOctavia, {"octavia", {"load-balancer"}}},
      {Api::kBarbican, {"barbican", {"key-manager"}}},
      {Api::kCinder, {"cinder", {"block-storage", "volumev3", "block-store", "volume"}}},
  };
  return *kApis;
}

std::string WithVersion(Api api, const std::string& url) {
  if (api == Api::kNova) return url;
  // Cinder's usually ends in the version and the project.
  if (api == Api::kCinder) {
    return RE2::PartialMatch(url, R"([^/]/v\d(/|$))") ? url : WithoutVersion(url) + "/v3";
  }
  return WithoutVersion(url) + (api == Api::kBarbican ? "/v1" : "/v2.0");
}

std::optional<std::string> FindEndpoint(JsonView catalog, const char* type,
                                        const Account& account) {
  for (const JsonView service : catalog.Items()) {
    if (service["type"].Text() != type) continue;
    for (const JsonView endpoint : service["endpoints"].Items()) {
      const bool here = account.region.empty() || endpoint["region"].Text() == account.region ||
                        endpoint["region_id"].Text() == account.region;
      if (here && endpoint["interface"].Text() == account.interface) return endpoint["url"].Text();
    }
  }
  return std::nullopt;
}

absl::StatusOr<std::string> FindIdentityV3(const std::shared_ptr<cloud::ApiClient>& api,
                                           const sdk::CallContext& context, const std::string& url,
                                           cloud::JsonRequest request) {
  if (absl::EndsWith(url, "/v3")) return url;
  request.operation = "keystone:list_version";
  const cloud::JsonClient root(api, {.base_url = WithoutVersion(url) + "/", .judge = JudgeReply});
  HAWSER_ASSIGN_OR_RETURN(const cloud::JsonResponse reply, root.Send(context, request));
  for (const JsonView version : JsonView(reply.body)["versions"]["values"].Items()) {
    if (!absl::StartsWith(version["id"].Text(), "v3")) continue;
    for (const JsonView link : version["links"].Items()) {
      if (link["rel"].Text() != "self") continue;
      const std::string found = link["href"].Text();
      if (absl::StartsWithIgnoreCase(url, "https:") && !absl::StartsWith(found, "https:")) {
        return absl::FailedPreconditionError(
            "Keystone names a v3 URL without TLS; end auth-url with /v3");
      }
      return found;
    }
  }
  return absl::FailedPreconditionError("auth-url offers no Keystone v3, and v2.0 is not supported");
}

absl::StatusOr<Login> RequestToken(const std::shared_ptr<cloud::ApiClient>& api,
                                   const sdk::CallContext& context, const Account& account,
                                   cloud::JsonRequest request) {
  HAWSER_ASSIGN_OR_RETURN(const std::string identity,
                          FindIdentityV3(api, context, account.auth_url, request));
  request.url = "auth/tokens";
  request.effect = cloud::Effect::kRead;
  if (account.login.is_null()) {
    request.operation = "keystone:get_token";
    request.headers.emplace_back("X-Auth-Token", account.token);
    request.headers.emplace_back("X-Subject-Token", account.token);
  } else {
    request.operation = "keystone:create_token";
    request.method = "POST";
    request.body = account.login;
  }
  const cloud::JsonClient keystone(api, {.base_url = identity, .judge = JudgeReply});
  HAWSER_ASSIGN_OR_RETURN(const cloud::JsonResponse reply, keystone.Send(context, request));

  const JsonView token = JsonView(reply.body)["token"];
  Login login = {.token = std::string(
                     http::FindHeader(reply.headers, "X-Subject-Token").value_or(account.token)),
                 .expires = token["expires_at"].Time().value_or(absl::InfiniteFuture()),
                 .project_id = token["project"]["id"].Text()};
  RegisterSecret(login.token);
  if (login.token.empty() || !token.exists())
    return absl::UnavailableError("the reply has no token");
  if (login.project_id.empty()) {
    return absl::FailedPreconditionError("the token is for no project; set tenant-id");
  }
  for (const auto& [each, facts] : AllApis()) {
    for (const char* type : facts.types) {
      const std::optional<std::string> url = FindEndpoint(token["catalog"], type, account);
      if (url.has_value()) login.endpoints.emplace(each, WithVersion(each, *url));
    }
  }
  return login;
}

}  // namespace

const char* ApiName(Api api) { return AllApis().at(api).name; }
const char* CatalogType(Api api) { return AllApis().at(api).types.front(); }

std::string WithoutVersion(absl::string_view url) {
  std::string root(absl::StripSuffix(url, "/"));
  RE2::Replace(&root, R"(([^/])/v\d+(\.\d+)?$)", R"(\1)");
  return root;
}

absl::StatusOr<Login> LogIn(const std::shared_ptr<cloud::ApiClient>& api,
                            const sdk::CallContext& context, const Account& account,
                            const cloud::JsonRequest& common) {
  absl::StatusOr<Login> login = RequestToken(api, context, account, common);
  if (login.ok()) return login;
  return cloud::AsCredentialFailure(Annotate(login.status(), "logging in with " + account.method));
}

}  // namespace hawser::openstack
