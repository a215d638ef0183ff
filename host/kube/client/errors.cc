#include "host/kube/client/errors.h"

#include <string>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"

#include "hawser/base/log.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "host/kube/wire/json.h"

namespace hawser::kube {
namespace {

constexpr absl::string_view kHttpCodePayload = "hawser/kube.HttpCode";
constexpr size_t kMaxServerMessageBytes = 8192;

absl::StatusOr<wire::ApiStatus> ReadStatus(const http::Response& response) {
  if (HasMediaType(response.header("Content-Type"), kProtobuf)) {
    HAWSER_ASSIGN_OR_RETURN(const wire::Envelope envelope, wire::DecodeEnvelope(response.body));
    return wire::DecodeStatus(envelope);
  }
  HAWSER_ASSIGN_OR_RETURN(const nlohmann::json object, wire::ParseObject(response.body));
  return wire::StatusFromJson(object);
}

absl::StatusCode CodeFor(const Request& request, const wire::ApiStatus& status) {
  using enum absl::StatusCode;
  switch (status.code) {
    case 401:
      return kUnauthenticated;
    case 403:
      return kPermissionDenied;
    case 404:
      // A proxy, a wrong path prefix or a missing namespace gives 404 too, and says nothing about
      // the object.
      return status.reason == "NotFound" && !request.name.empty() && status.name == request.name &&
                     status.resource == request.resource
                 ? kNotFound
                 : kUnknown;
    case 409:
      return status.reason == "AlreadyExists" ? kAlreadyExists : kAborted;
    case 422:
      // A patch that names another UID is reported as a change to an immutable field.
      return absl::c_linear_search(status.fields, "metadata.uid") ? kAborted : kInvalidArgument;
    case 400:
    case 413:
      return kInvalidArgument;
    case 429:
      return kResourceExhausted;
    default:
      return status.code >= 500 ? kUnavailable : kUnknown;
  }
}

// The user in an authorizer's `... User "NAME" cannot ...`. Empty for a refusal by admission, which
// no rule would cure.
absl::string_view DeniedUser(absl::string_view message) {
  constexpr absl::string_view kBefore = "User \"";
  const size_t start = message.find(kBefore);
  if (start == absl::string_view::npos) return "";
  message.remove_prefix(start + kBefore.size());
  const size_t end = message.find("\" cannot ");
  return end == absl::string_view::npos ? "" : message.substr(0, end);
}

void LogDenialOnce(const Request& request, absl::string_view user) {
  static absl::Mutex mutex(absl::kConstInit);
  static auto& logged = *new absl::flat_hash_set<std::string>;
  const std::string rule =
      absl::StrCat("{apiGroups: ['", request.group, "'], resources: ['", request.FullResource(),
                   "'], verbs: ['", request.verb_name(), "']}");
  {
    const absl::MutexLock lock(&mutex);
    if (!logged.insert(absl::StrCat(user, rule)).second) return;
  }
  LogError("Kubernetes denied a request; this RBAC rule would allow it",
           {{"user", user}, {"request", request.Describe()}, {"rule", rule}});
}

}  // namespace

absl::Status ErrorFromResponse(const Request& request, const http::Response& response) {
  absl::StatusOr<wire::ApiStatus> status = ReadStatus(response);
  if (!status.ok()) {
    const std::string start = Redact(absl::StripAsciiWhitespace(response.body)).substr(0, 200);
    status = wire::ApiStatus{.message = absl::CHexEscape(start)};
  }
  status->code = response.status;
  if (const absl::string_view user = DeniedUser(status->message);
      status->code == 403 && !user.empty() && !request.may_be_denied) {
    LogDenialOnce(request, user);
  }
  return ErrorFromStatus(request, *status);
}

absl::Status ErrorFromStatus(const Request& request, const wire::ApiStatus& status) {
  // A webhook or a proxy may repeat the request, at any length.
  const std::string message = Redact(status.message).substr(0, kMaxServerMessageBytes);
  absl::Status error(CodeFor(request, status),
                     absl::StrCat(message, message.empty() ? "" : " ", "(HTTP ", status.code, ")"));
  error.SetPayload(kHttpCodePayload, absl::Cord(absl::StrCat(status.code)));
  return error;
}

bool IsDeniedByRbac(const absl::Status& error) { return !DeniedUser(error.message()).empty(); }

int HttpCode(const absl::Status& error) {
  const auto payload = error.GetPayload(kHttpCodePayload);
  int code = 0;
  return payload && absl::SimpleAtoi(std::string(*payload), &code) ? code : 0;
}

}  // namespace hawser::kube
