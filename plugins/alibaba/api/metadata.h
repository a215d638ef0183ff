#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

#include "hawser/cloud/api_client.h"
#include "hawser/cloud/credential_cache.h"

namespace hawser::alibaba {

// The metadata service of the instance that the plugin runs on. Thread-safe.
class Metadata {
 public:
  Metadata(std::shared_ptr<cloud::ApiClient> api, std::string url, bool use_tokens);

  // `path` is under /latest/meta-data/. An empty answer is an error.
  absl::StatusOr<std::string> Document(const sdk::CallContext& context, absl::string_view path);
  absl::StatusOr<std::string> FirstLine(const sdk::CallContext& context, absl::string_view path);

 private:
  absl::StatusOr<std::string> Send(const sdk::CallContext& context, const http::Request& request,
                                   bool with_token);

  const std::shared_ptr<cloud::ApiClient> api_;
  const std::string url_;
  const bool use_tokens_;
  cloud::TokenCache token_;
};

}  // namespace hawser::alibaba
