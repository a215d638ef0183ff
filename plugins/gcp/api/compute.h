// The Compute API. Resources stay JSON, so that an update keeps the fields that we do not know.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/json_client.h"
#include "plugins/gcp/config/link.h"

namespace hawser::gcp {

using cloud::Json;
using cloud::JsonView;

struct Write {
  // The API's name for it: "insert", "delete", "update", "patch", or one such as "addInstance".
  std::string method;
  Link target;
  Json body;
};

struct Listing {
  // The server's filter only saves work: check each result again.
  std::string filter;
  // The fields of each item, such as "name,status". Empty means all.
  std::string fields;
};

// Thread-safe, and cheap to copy.
class Compute {
 public:
  Compute(std::shared_ptr<cloud::ApiClient> client, std::string base_url,
          std::shared_ptr<cloud::TokenCache> tokens);

  // Null only if the API says that there is no such resource.
  absl::StatusOr<Json> Get(const sdk::CallContext& context, const Link& link) const;
  // Every page, or an error.
  absl::StatusOr<std::vector<Json>> List(const sdk::CallContext& context, Link collection,
                                         const Listing& listing = {}) const;
  // The same for a method such as "listInstances".
  absl::StatusOr<std::vector<Json>> ListMembers(const sdk::CallContext& context, const Link& group,
                                                absl::string_view method, const Json& body) const;
  // Returns when the write's operation has ended. Deleting what does not exist succeeds.
  absl::Status Perform(const sdk::CallContext& context, const Write& write) const;

 private:
  absl::StatusOr<std::vector<Json>> ReadPages(const sdk::CallContext& context,
                                              cloud::JsonRequest request,
                                              const Listing& listing) const;
  absl::StatusOr<Json> Await(const sdk::CallContext& context, const Link& target,
                             Json operation) const;

  cloud::JsonClient client_;
};

}  // namespace hawser::gcp
