#pragma once

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "hawser/http/transport.h"
#include "plugins/aws/config/endpoints.h"
#include "plugins/aws/query/credentials.h"

namespace hawser::aws {

// Signature Version 4, for a request whose URL has no query. It adds the date, the session token
// and Authorization, and signs the host and every header that the request has.
absl::Status Sign(http::Request& request, const Credentials& credentials, const Endpoint& endpoint,
                  absl::Time now);

}  // namespace hawser::aws
