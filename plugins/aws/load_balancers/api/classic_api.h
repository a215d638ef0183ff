#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#include "hawser/server/call_context.h"
#include "plugins/aws/load_balancers/api/classic_types.h"
#include "plugins/aws/query/query_client.h"

namespace hawser::aws::lb::classic {

// The API of Classic ELBs, each of which goes by its name. Thread-safe.
class Api {
 public:
  using Context = sdk::CallContext;

  // `client` must outlive it.
  explicit Api(const QueryClient& client) : client_(client) {}

  // Nullopt only if AWS says that there is none.
  absl::StatusOr<std::optional<Balancer>> Find(const Context& context,
                                               const std::string& name) const;
  // All of the region's.
  absl::StatusOr<std::vector<Balancer>> List(const Context& context) const;
  absl::StatusOr<StringMap> Attributes(const Context& context, const std::string& name) const;
  absl::StatusOr<StringMap> Tags(const Context& context, const std::string& name) const;

  // Makes the one call that `operation` stands for. Returns the DNS name if that is a Create.
  absl::StatusOr<std::string> Send(const Context& context, const std::string& name,
                                   const Operation& operation) const;

 private:
  const QueryClient& client_;
};

}  // namespace hawser::aws::lb::classic
