// The Compute API's errors. One means the same whether it came directly or ended an operation.
#pragma once

#include "absl/status/status.h"

#include "hawser/cloud/api_client.h"
#include "hawser/cloud/json.h"

namespace hawser::gcp {

cloud::Verdict JudgeReply(const http::Response& response, cloud::JsonView body);
// For an operation that is done.
cloud::Verdict JudgeOperation(cloud::JsonView operation);

// The API itself says that there is no such resource.
bool IsAbsent(const absl::Status& status);
// Another resource refers to the one that was to be deleted.
bool IsInUse(const absl::Status& status);

}  // namespace hawser::gcp
