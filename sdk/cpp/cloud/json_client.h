// REST APIs that speak JSON and take a token in a header. An API that signs its requests uses
// ApiClient itself.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "hawser/cloud/api_client.h"
#include "hawser/cloud/credential_cache.h"
#include "hawser/cloud/json.h"
#include "hawser/http/transport.h"
#include "hawser/server/call_context.h"

namespace hawser::cloud {

struct JsonRequest {
  // As in ApiRequest.
  std::string operation;
  std::string method = "GET";
  // Already escaped (see http/url.h). Either a path and query below the base URL, or a whole URL,
  // such as a next-page link. One with another origin is refused, so the token goes nowhere else.
  std::string url;
  http::Headers headers;
  // Null sends no body.
  Json body;
  // By default GET reads, and every other method is Effect::kWrite.
  std::optional<Effect> effect;
  std::string bucket;
  absl::Duration timeout = absl::Seconds(30);
};

struct JsonResponse {
  int status = 0;
  http::Headers headers;
  // Null if the reply has none, which a 200 to a GET must.
  Json body;
};

struct JsonClientOptions {
  std::string base_url;
  // Without it, requests carry no token.
  std::shared_ptr<TokenCache> tokens;
  std::string token_header = "Authorization";
  std::string token_prefix = "Bearer ";
  // Sees every reply, a 2xx one too. `body` is empty if an error's is not JSON. Start from
  // JudgeHttpStatus(), and add the cloud's message and WithErrorCode().
  std::function<Verdict(const http::Response& response, JsonView body)> judge;
};

// Thread-safe, and cheap to copy.
class JsonClient {
 public:
  JsonClient(std::shared_ptr<ApiClient> client, JsonClientOptions options);

  absl::StatusOr<JsonResponse> Send(const sdk::CallContext& context,
                                    const JsonRequest& request) const;

 private:
  std::shared_ptr<ApiClient> client_;
  std::shared_ptr<const JsonClientOptions> options_;
};

}  // namespace hawser::cloud
