// Tencent Cloud's API 3.0: a signed POST of JSON, whose errors come inside an HTTP 200.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/cloud/api_client.h"
#include "hawser/cloud/credential_cache.h"
#include "hawser/cloud/json.h"
#include "plugins/tencent/api/config.h"

namespace hawser::tencent {

using cloud::Json;
using cloud::JsonView;
using KeySource = cloud::CredentialCache<Key>;

struct Product {
  const char* name;
  const char* version;
};
inline constexpr Product kCvm = {"cvm", "2017-03-12"};
inline constexpr Product kClb = {"clb", "2018-03-17"};
inline constexpr Product kTke = {"tke", "2018-05-25"};
inline constexpr Product kCbs = {"cbs", "2017-03-12"};
inline constexpr Product kSts = {"sts", "2018-08-13"};

// The most items in a page, and the most ids in a query for instances.
inline constexpr int kPageSize = 100;

// The header Authorization for a POST of JSON to "/", by TC3-HMAC-SHA256.
std::string Authorization(const Key& key, absl::string_view product, absl::string_view host,
                          absl::string_view body, absl::Time now);

// What a reply means. If it is a success, `response` gets its member "Response".
cloud::Verdict Judge(const http::Response& reply, Json& response);

struct Page {
  std::vector<Json> items;
  // Of all pages.
  int64_t total = 0;
};

// Thread-safe, and cheap to copy.
class Client {
 public:
  // With no `keys` it signs nothing, as the exchange of an identity token requires.
  Client(std::shared_ptr<cloud::ApiClient> api, Site site, std::shared_ptr<KeySource> keys)
      : api_(std::move(api)), site_(std::move(site)), keys_(std::move(keys)) {}

  // Returns the member "Response". An error of the cloud's has its cloud::ErrorCode().
  absl::StatusOr<Json> Call(const sdk::CallContext& context, Product product,
                            const std::string& action, const Json& params) const;

  // The list `member`, for a query whose answer fits one reply. It fails unless the list is as long
  // as the reply says, so an empty one proves absence.
  absl::StatusOr<Page> ReadPage(const sdk::CallContext& context, Product product,
                                const std::string& action, const Json& params,
                                absl::string_view member) const;
  // The same for the page at `offset` of a longer list.
  absl::StatusOr<Page> ReadPageAt(const sdk::CallContext& context, Product product,
                                  const std::string& action, Json params, absl::string_view member,
                                  int64_t offset) const;

 private:
  std::shared_ptr<cloud::ApiClient> api_;
  Site site_;
  std::shared_ptr<KeySource> keys_;
};

// An entry of the parameter "Filters".
inline Json Filter(const std::string& name, const std::vector<std::string>& values) {
  return {{"Name", name}, {"Values", values}};
}

}  // namespace hawser::tencent
