#include "host/serving/access.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "host/kube/wire/json.h"

namespace hawser::serving {
namespace {

// Nullopt if the request has no credentials of this kind.
using Identity = absl::StatusOr<std::optional<User>>;

bool Lists(const std::vector<std::string>& list, absl::string_view value) {
  return std::find(list.begin(), list.end(), value) != list.end();
}

std::vector<std::string> HeaderValues(const Request& request,
                                      const std::vector<std::string>& names) {
  std::vector<std::string> values;
  for (const std::string& wanted : names) {
    for (const auto& [name, value] : request.headers) {
      if (!value.empty() && absl::EqualsIgnoreCase(name, absl::StripAsciiWhitespace(wanted))) {
        values.push_back(value);
      }
    }
  }
  return values;
}

absl::string_view BearerToken(const Request& request) {
  constexpr absl::string_view kScheme = "Bearer ";
  const absl::string_view header = http::FindHeader(request.headers, "Authorization").value_or("");
  if (!absl::StartsWithIgnoreCase(header, kScheme)) return "";
  return absl::StripAsciiWhitespace(header.substr(kScheme.size()));
}

Identity FromFrontProxy(const Request& request, const Trust& trust) {
  if (request.client_chain == nullptr || trust.proxy_authorities == nullptr) return std::nullopt;
  HAWSER_RETURN_IF_ERROR(request.client_chain->VerifyClient(*trust.proxy_authorities));
  const host::FrontProxyOptions& proxy = trust.proxy;
  if (!proxy.allowed_names.empty() &&
      !Lists(proxy.allowed_names, request.client_chain->common_name())) {
    return absl::UnauthenticatedError("the certificate's name is not an allowed front proxy");
  }
  const std::vector<std::string> names = HeaderValues(request, proxy.username_headers);
  if (names.empty()) return std::nullopt;
  const std::vector<std::string> uids = HeaderValues(request, proxy.uid_headers);
  User user{.name = names.front(),
            .uid = uids.empty() ? "" : uids.front(),
            .groups = HeaderValues(request, proxy.group_headers)};
  for (const std::string& prefix : proxy.extra_header_prefixes) {
    for (const auto& [name, value] : request.headers) {
      if (prefix.empty() || !absl::StartsWithIgnoreCase(name, prefix)) continue;
      user.extra[PercentDecode(absl::AsciiStrToLower(name.substr(prefix.size())))].push_back(value);
    }
  }
  return user;
}

Identity FromCertificate(const Request& request, const Trust& trust) {
  if (request.client_chain == nullptr) return std::nullopt;
  if (trust.client_authorities == nullptr) {
    if (trust.complete) return std::nullopt;
    return absl::UnauthenticatedError("the cluster's client CAs have not been read yet");
  }
  HAWSER_RETURN_IF_ERROR(request.client_chain->VerifyClient(*trust.client_authorities));
  User user{.name = request.client_chain->common_name(),
            .groups = request.client_chain->organizations()};
  if (user.name.empty()) return std::nullopt;
  return user;
}

}  // namespace

Access::Access(const host::Options& options, const ClientTrust& trust, kube::BlockingClient* tokens,
               kube::BlockingClient* permissions)
    : trust_(trust), always_allowed_(options.authorization.always_allow_paths) {
  if (tokens != nullptr) {
    const absl::Duration ttl = options.authentication.token_cache_ttl;
    token_reviews_.emplace(*tokens, Reviews::Kind{"authentication.k8s.io", "tokenreviews",
                                                  "TokenReview", "authenticated", ttl, ttl});
  }
  if (permissions != nullptr) {
    access_reviews_.emplace(
        *permissions,
        Reviews::Kind{"authorization.k8s.io", "subjectaccessreviews", "SubjectAccessReview",
                      "allowed", options.authorization.allowed_cache_ttl,
                      options.authorization.denied_cache_ttl});
  }
}

bool Access::IsLocal(const Request& request) const {
  return BearerToken(request).empty() && IsAlwaysAllowed(request.path);
}

std::optional<Response> Access::Refusal(const Request& request) {
  const absl::StatusOr<User> user = Authenticate(request);
  if (absl::IsUnauthenticated(user.status())) {
    LogVerbose(2, "Unable to authenticate the request",
               {{"path", request.path}, {"err", user.status().message()}});
    return StatusResponse(401, "Unauthorized", "Unauthorized");
  }
  if (!user.ok()) return StatusResponse(500, "InternalError", user.status().message());
  const absl::StatusOr<bool> allowed = Authorize(*user, request);
  if (!allowed.ok()) return StatusResponse(500, "InternalError", allowed.status().message());
  if (*allowed) return std::nullopt;
  return StatusResponse(
      403, "Forbidden",
      absl::StrCat("forbidden: User ", QuotedExcerpt(user->name), " cannot ",
                   absl::AsciiStrToLower(request.method), " path ", QuotedExcerpt(request.path)));
}

absl::StatusOr<User> Access::Authenticate(const Request& request) {
  // The first kind of credential that is valid counts, even after one that is not.
  const Trust trust = trust_.get();
  absl::Status failure;
  const auto take = [&](const Identity& identity) {
    if (!identity.ok()) failure = identity.status();
    return identity.value_or(std::nullopt);
  };
  std::optional<User> user = take(FromFrontProxy(request, trust));
  if (!user.has_value()) user = take(FromCertificate(request, trust));
  if (!user.has_value()) user = take(FromToken(request));
  if (!user.has_value()) {
    if (!failure.ok()) return failure;
    return User{.name = "system:anonymous", .groups = {"system:unauthenticated"}};
  }
  if (user->name != "system:anonymous" && !Lists(user->groups, "system:authenticated") &&
      !Lists(user->groups, "system:unauthenticated")) {
    user->groups.emplace_back("system:authenticated");
  }
  return *std::move(user);
}

absl::StatusOr<std::optional<User>> Access::FromToken(const Request& request) {
  const absl::string_view token = BearerToken(request);
  if (token.empty() || !token_reviews_.has_value()) return std::nullopt;
  HAWSER_ASSIGN_OR_RETURN(const std::optional<nlohmann::json> status,
                          token_reviews_->Ask({{"token", std::string(token)}}));
  if (!status.has_value()) return absl::UnauthenticatedError("the token is not valid");
  const nlohmann::json& info = kube::wire::At(*status, {"user"});
  User user{.name = kube::wire::TextAt(info, {"username"}),
            .uid = kube::wire::TextAt(info, {"uid"}),
            .groups = JsonStrings(kube::wire::At(info, {"groups"}))};
  for (const auto& entry : kube::wire::At(info, {"extra"}).items()) {
    user.extra[entry.key()] = JsonStrings(entry.value());
  }
  return user;
}

absl::StatusOr<bool> Access::Authorize(const User& user, const Request& request) {
  if (Lists(user.groups, "system:masters") || IsAlwaysAllowed(request.path)) return true;
  if (!access_reviews_.has_value()) return false;
  const nlohmann::json attributes = {{"path", request.path},
                                     {"verb", absl::AsciiStrToLower(request.method)}};
  HAWSER_ASSIGN_OR_RETURN(const std::optional<nlohmann::json> status,
                          access_reviews_->Ask({{"user", user.name},
                                                {"uid", user.uid},
                                                {"groups", user.groups},
                                                {"extra", user.extra},
                                                {"nonResourceAttributes", attributes}}));
  return status.has_value();
}

bool Access::IsAlwaysAllowed(const std::string& path) const {
  const absl::string_view wanted = absl::StripPrefix(path, "/");
  return std::any_of(always_allowed_.begin(), always_allowed_.end(), [&](absl::string_view rule) {
    absl::ConsumePrefix(&rule, "/");
    return absl::ConsumeSuffix(&rule, "*") ? absl::StartsWith(wanted, rule) : wanted == rule;
  });
}

}  // namespace hawser::serving
