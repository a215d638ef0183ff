// Turns the API server's refusals into the errors of host/kube/model/api.h. Thread-safe.
#pragma once

#include "absl/status/status.h"

#include "hawser/http/transport.h"
#include "host/kube/client/request.h"
#include "host/kube/wire/envelope.h"

namespace hawser::kube {

// For a reply that is not 2xx. The first refusal by RBAC of each user, verb and resource in this
// process is logged, with the rule that would allow it.
absl::Status ErrorFromResponse(const Request& request, const http::Response& response);

// For the ERROR event of a watch.
absl::Status ErrorFromStatus(const Request& request, const wire::ApiStatus& status);

// The HTTP code behind one of these errors; zero for any other error.
int HttpCode(const absl::Status& error);

// Whether the error is a refusal of the kind that is logged once, and so needs no other line.
bool IsDeniedByRbac(const absl::Status& error);

}  // namespace hawser::kube
