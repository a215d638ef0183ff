#pragma once

#include "absl/status/status.h"

#include "hawser/server/call_context.h"
#include "plugins/aws/query/query_client.h"
#include "plugins/aws/routes/diff.h"

namespace hawser::aws::routes {

// Makes the plan's changes and records each; in a dry run, only records them.
absl::Status Apply(const QueryClient& ec2, sdk::CallContext& context, const Plan& plan);

}  // namespace hawser::aws::routes
