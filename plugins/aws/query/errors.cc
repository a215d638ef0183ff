#include "plugins/aws/query/errors.h"

#include <initializer_list>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/cloud/error_text.h"
#include "plugins/aws/query/xml.h"

namespace hawser::aws {
namespace {

// A denial ends in a long encoded message, which would crowd all else out of an Event.

bool IsOneOf(absl::string_view code, std::initializer_list<absl::string_view> codes) {
  return absl::c_linear_search(codes, code);
}

absl::StatusCode Classify(absl::string_view code, int http_status) {
  using enum absl::StatusCode;
  if (http_status == 429 ||
      IsOneOf(code, {"RequestLimitExceeded", "Throttling", "ThrottlingException",
                     "ThrottledException", "RequestThrottled", "RequestThrottledException",
                     "TooManyRequestsException", "EC2ThrottledException", "PriorRequestNotComplete",
                     "SlowDown", "BandwidthLimitExceeded", "LimitExceededException",
                     "TransactionInProgressException", "ProvisionedThroughputExceededException"})) {
    return kResourceExhausted;
  }
  if (http_status >= 500 ||
      IsOneOf(code, {"RequestTimeout", "RequestTimeoutException", "IDPCommunicationError"})) {
    return kUnavailable;
  }
  if (IsOneOf(code, {"UnauthorizedOperation", "AccessDenied", "AccessDeniedException"})) {
    return kPermissionDenied;
  }
  if (IsOneOf(code,
              {"AuthFailure", "ExpiredToken", "ExpiredTokenException", "RequestExpired",
               "InvalidClientTokenId", "UnrecognizedClientException", "InvalidIdentityToken",
               "SignatureDoesNotMatch", "IncompleteSignature", "MissingAuthenticationToken"})) {
    return kUnauthenticated;
  }
  if (absl::EndsWith(code, "NotFound")) return kNotFound;
  if (absl::StrContains(code, "Duplicate") || absl::StrContains(code, "AlreadyExists")) {
    return kAlreadyExists;
  }
  if (absl::StartsWith(code, "InvalidParameter") || absl::EndsWith(code, ".Malformed") ||
      IsOneOf(code, {"ValidationError", "MissingParameter"})) {
    return kInvalidArgument;
  }
  return kFailedPrecondition;
}

}  // namespace

absl::Status MakeError(absl::string_view code, absl::string_view message, int http_status) {
  const std::string text =
      cloud::ErrorText(absl::StrCat(code, message.empty() ? "" : ": ", message));
  return cloud::WithErrorCode(absl::Status(Classify(code, http_status), text), code);
}

cloud::Verdict JudgeError(const http::Response& response) {
  using enum cloud::Verdict::Cause;
  const Xml root = Xml::Parse(response.body).value_or(Xml());
  const Xml error = root.name() == "Error" ? root : root.Descendant("Error");
  if (error.Text("Code").empty()) {
    cloud::Verdict verdict = cloud::JudgeHttpStatus(response);
    if (verdict.cause != kFinal) return verdict;
    // A proxy's 403 or 404 says nothing about the policy or the resource.
    return {absl::FailedPreconditionError(
        absl::StrCat("HTTP ", response.status, ", in a reply that is not AWS's"))};
  }
  const absl::Status status = MakeError(error.Text("Code"), error.Text("Message"), response.status);
  if (absl::IsResourceExhausted(status)) return {status, kThrottled};
  if (absl::IsUnavailable(status)) return {status, kServerFault};
  return {status, absl::IsUnauthenticated(status) ? kStaleCredentials : kFinal};
}

}  // namespace hawser::aws
