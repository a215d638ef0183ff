// Getting OAuth 2.0 access tokens.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/api_client.h"
#include "hawser/cloud/credential_cache.h"
#include "hawser/cloud/json.h"
#include "hawser/http/transport.h"
#include "hawser/http/url.h"
#include "hawser/server/call_context.h"

namespace hawser::cloud {

// A POST of `form`, as a token endpoint takes it.
http::Request FormRequest(std::string url, const http::Query& form);

// Sends `request` as a read, and takes `access_token` and `expires_in` from the reply. The token is
// registered as a secret. A refusal is Unauthenticated, with the server's `error` and
// `error_description`.
absl::StatusOr<Expiring<std::string>> RequestAccessToken(ApiClient& client,
                                                         const sdk::CallContext& context,
                                                         std::string operation,
                                                         const http::Request& request);

// An RS256 token, registered as a secret. `header` gets "alg" and "typ".
absl::StatusOr<std::string> SignJwt(Json header, const Json& claims,
                                    absl::string_view private_key_pem);

}  // namespace hawser::cloud
