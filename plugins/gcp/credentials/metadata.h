// The metadata server of the instance that the plugin runs on.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/api_client.h"
#include "hawser/cloud/credential_cache.h"
#include "hawser/cloud/environment.h"

namespace hawser::gcp {

// Thread-safe, and cheap to copy.
class Metadata {
 public:
  // GCE_METADATA_HOST moves it. It is never reached through a proxy.
  static absl::StatusOr<Metadata> Create(const cloud::Environment& environment);

  [[nodiscard]] const std::string& url() const { return url_; }
  // `path` is below computeMetadata/v1/.
  absl::StatusOr<std::string> Get(const sdk::CallContext& context, absl::string_view path) const;
  // For the instance's service account.
  absl::StatusOr<cloud::Expiring<std::string>> GetToken(const sdk::CallContext& context) const;

 private:
  [[nodiscard]] http::Request RequestFor(absl::string_view path) const;

  std::shared_ptr<cloud::ApiClient> client_;
  std::string url_;
};

}  // namespace hawser::gcp
