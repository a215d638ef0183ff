// JSON that is going to be flattened.
#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/json.h"

namespace hawser::alibaba {

// As cloud::ParseJson(), and also refuses what would be too large as Fields, where each value
// carries the names of all its parents.
absl::StatusOr<cloud::Json> ParseReply(absl::string_view text);

}  // namespace hawser::alibaba
