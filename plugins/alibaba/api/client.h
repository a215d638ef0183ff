// Calls to Alibaba Cloud's products.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "hawser/cloud/api_client.h"
#include "hawser/cloud/credential_cache.h"
#include "hawser/cloud/environment.h"
#include "plugins/alibaba/api/fields.h"
#include "plugins/alibaba/api/signer.h"

namespace hawser::alibaba {

enum class Product : uint8_t { kEcs, kVpc, kSlb, kNlb, kAlb, kSts };

// Where each product is served.
struct Endpoints {
  // Reads ECS_ENDPOINT and its like, METADATA_ENDPOINT and ALICLOUD_CLIENT_SCHEME.
  static absl::StatusOr<Endpoints> Read(const cloud::Environment& environment, bool use_public);

  [[nodiscard]] std::string Host(Product product, absl::string_view region) const;
  // A line for each, for --check-config.
  [[nodiscard]] std::string Describe(absl::string_view region) const;

  std::string scheme = "https";
  bool use_public = false;
  std::map<Product, std::string> overrides;
  std::string metadata_url = "http://100.100.100.200";
};

using CredentialSource = cloud::CredentialCache<Credentials>;

// An error carries the cloud's own code as its cloud::ErrorCode(). Thread-safe.
class Client {
 public:
  // With no `credentials`, requests are not signed.
  Client(std::shared_ptr<cloud::ApiClient> api, Endpoints endpoints, std::string region,
         std::shared_ptr<CredentialSource> credentials);

  absl::StatusOr<Fields> Read(const sdk::CallContext& context, Product product,
                              const std::string& action, const Fields& parameters) const;

  // The items at the dotted `path` of every page, or an error. It goes by page numbers if
  // `parameters` has a PageSize, and otherwise by tokens.
  absl::StatusOr<std::vector<Fields>> List(const sdk::CallContext& context, Product product,
                                           const std::string& action, Fields parameters,
                                           absl::string_view path) const;

  // Adds a ClientToken if the action takes one and has none, and waits while the resource is busy.
  absl::StatusOr<Fields> Write(const sdk::CallContext& context, Product product,
                               const std::string& action, Fields parameters) const;

 private:
  absl::StatusOr<cloud::Json> Call(const sdk::CallContext& context, Product product,
                                   const std::string& action, Fields parameters,
                                   cloud::Effect effect) const;

  std::shared_ptr<cloud::ApiClient> api_;
  Endpoints endpoints_;
  std::string region_;
  std::shared_ptr<CredentialSource> credentials_;
};

// What an error reply means. A reply that is not the cloud's own never means "not found".
cloud::Verdict JudgeError(const http::Response& response);

// Asks `done` at growing intervals until it says so or fails. After 20 seconds the result is
// pending, and the host's next call takes over.
absl::Status Await(const sdk::CallContext& context, absl::string_view what,
                   absl::FunctionRef<absl::StatusOr<bool>()> done);

}  // namespace hawser::alibaba
