#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/api_client.h"
#include "hawser/cloud/credential_cache.h"
#include "hawser/cloud/environment.h"
#include "hawser/server/call_context.h"

namespace hawser::aws {

// The instance metadata service. It uses IMDSv2, and v1 only if the service refuses to give a token
// or does not answer for one. Thread-safe.
class MetadataClient {
 public:
  // `client` must use no proxy.
  MetadataClient(std::shared_ptr<cloud::ApiClient> client, absl::string_view url,
                 const cloud::Environment& environment);

  // `name` stands for the request in metrics and errors.
  absl::StatusOr<std::string> Get(const sdk::CallContext& context, absl::string_view name,
                                  absl::string_view path);

 private:
  // An empty token stands for IMDSv1.
  absl::StatusOr<cloud::Expiring<std::string>> FetchToken(const sdk::CallContext& context);

  const std::shared_ptr<cloud::ApiClient> client_;
  const std::string url_;
  const bool allow_v1_;
  cloud::TokenCache token_;
};

}  // namespace hawser::aws
