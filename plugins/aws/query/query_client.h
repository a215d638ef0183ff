#pragma once

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/api_client.h"
#include "hawser/http/transport.h"
#include "hawser/server/call_context.h"
#include "plugins/aws/config/endpoints.h"
#include "plugins/aws/query/credentials.h"
#include "plugins/aws/query/params.h"
#include "plugins/aws/query/xml.h"

namespace hawser::aws {

// Calls one of AWS's query APIs. A result is the reply's <ActionResult> element, or for EC2 its
// root. errors.h lists the errors. Thread-safe, and cheap to copy.
class QueryClient {
 public:
  // Without `credentials`, requests go unsigned. `headers` are added to each, and signed.
  QueryClient(std::shared_ptr<cloud::ApiClient> client, Endpoint endpoint,
              std::shared_ptr<CredentialSource> credentials, http::Headers headers = {});

  absl::StatusOr<Xml> Read(const sdk::CallContext& context, absl::string_view action,
                           const Params& params) const;

  // Calls `visit` for each entry of the list at the path `list`, on every page. On an error, drop
  // what was gathered. A reply that lacks the list is an error for EC2, which always sends it. Set
  // MaxResults or PageSize in `params`.
  absl::Status List(const sdk::CallContext& context, absl::string_view action, const Params& params,
                    absl::string_view list, absl::FunctionRef<void(const Xml&)> visit) const;

  // Fails in a dry run, and without leadership. It records no change: that is for the caller.
  absl::StatusOr<Xml> Write(const sdk::CallContext& context, absl::string_view action,
                            const Params& params,
                            cloud::Effect effect = cloud::Effect::kWrite) const;

 private:
  absl::StatusOr<Xml> Call(const sdk::CallContext& context, absl::string_view action,
                           const Params& params, cloud::Effect effect) const;

  std::shared_ptr<cloud::ApiClient> client_;
  Endpoint endpoint_;
  std::shared_ptr<CredentialSource> credentials_;
  http::Headers headers_;
};

}  // namespace hawser::aws
