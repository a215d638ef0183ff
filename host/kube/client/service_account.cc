#include "host/kube/client/service_account.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

#include "hawser/base/status.h"
#include "host/kube/config/secrets.h"
#include "host/kube/wire/json.h"

namespace hawser::kube {
namespace {

constexpr int kTokenSeconds = 3600;

Request AccountRequest(Verb verb, const std::string& name) {
  return {.verb = verb, .resource = "serviceaccounts", .ns = "kube-system", .name = name};
}

Task<absl::Status> EnsureAccount(RestClient& issuer, const std::string& account) {
  const auto found = co_await issuer.Do(AccountRequest(Verb::kGet, account));
  if (!absl::IsNotFound(found.status())) co_return found.status();
  nlohmann::json object = {{"apiVersion", "v1"}, {"kind", "ServiceAccount"}};
  object["metadata"]["name"] = account;
  Request create = AccountRequest(Verb::kCreate, "");
  create.body = wire::Dump(object);
  const auto created = co_await issuer.Do(std::move(create));
  co_return absl::IsAlreadyExists(created.status()) ? absl::OkStatus() : created.status();
}

Task<absl::StatusOr<IssuedCredentials::Issue>> IssueToken(RestClient& issuer, std::string account) {
  const std::string context = absl::StrCat("credentials of service account ", account);
  const absl::Status ensured = co_await EnsureAccount(issuer, account);
  HAWSER_CO_RETURN_IF_ERROR(Annotate(ensured, context));

  nlohmann::json object = {{"apiVersion", "authentication.k8s.io/v1"}, {"kind", "TokenRequest"}};
  object["spec"]["expirationSeconds"] = kTokenSeconds;
  Request request = AccountRequest(Verb::kCreate, account);
  request.subresource = "token";
  request.body = wire::Dump(object);
  const absl::StatusOr<nlohmann::json> reply = co_await issuer.DoJson(std::move(request));
  HAWSER_CO_RETURN_IF_ERROR(Annotate(reply.status(), context));
  const absl::StatusOr<std::string> token = CleanToken(wire::TextAt(*reply, {"status", "token"}));
  HAWSER_CO_RETURN_IF_ERROR(Annotate(token.status(), context));
  // The length that was granted, since the time of expiry is by the server's clock.
  const int64_t seconds = wire::IntegerAt(*reply, {"spec", "expirationSeconds"});
  co_return IssuedCredentials::Issue{.authorization = "Bearer " + *token,
                                     .life = absl::Seconds(seconds > 0 ? seconds : kTokenSeconds)};
}

}  // namespace

std::unique_ptr<Credentials> ServiceAccountCredentials(RestClient& issuer, std::string account) {
  return std::make_unique<IssuedCredentials>(
      issuer.executor(),
      [&issuer, account = std::move(account)] { return IssueToken(issuer, account); });
}

}  // namespace hawser::kube
