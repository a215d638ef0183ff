// AWS's errors as statuses. The message is "CODE: text".
//
//   PermissionDenied    the IAM policy lacks the action, and nothing else.
//   Unauthenticated     the credentials are missing, wrong or expired.
//   ResourceExhausted   throttled.
//   NotFound            the code ends in NotFound.
//   AlreadyExists       the code has Duplicate or AlreadyExists in it.
//   InvalidArgument     ValidationError, InvalidParameter... and their like.
//   Unavailable         a server error, or a reply that cannot be read.
//   FailedPrecondition  any other, quotas and DependencyViolation among them.
#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/api_client.h"
#include "hawser/http/transport.h"

namespace hawser::aws {

// Such as "InvalidGroup.NotFound". Empty if the status did not come from AWS.
using cloud::ErrorCode;

absl::Status MakeError(absl::string_view code, absl::string_view message, int http_status = 400);

// For a reply whose HTTP status is not 2xx.
cloud::Verdict JudgeError(const http::Response& response);

}  // namespace hawser::aws
