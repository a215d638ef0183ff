#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#include "hawser/server/internal/claims.h"
#include "hawser/server/internal/leadership.h"
#include "hawser/server/internal/transport.h"
#include "hawser/server/plugin.h"

namespace hawser::sdk::internal {

// The CloudProvider methods that take one request: from its bytes to the plugin, and back.
// Thread-safe.
class Methods {
 public:
  Methods(Plugin& plugin, const Leadership& leadership);

  // Blocks while the plugin works, writes the responses, and returns the call's status. `name` is
  // the method's, without the service's.
  absl::Status Serve(absl::string_view name, Rpc& rpc, std::string request);

 private:
  class Call;

  absl::Status Describe(Call& call);
  absl::Status GetInstances(Call& call);
  absl::Status EnsureLoadBalancers(Call& call);
  absl::Status GetLoadBalancer(Call& call);
  absl::Status DeleteLoadBalancer(Call& call);
  absl::Status ListRoutes(Call& call);
  absl::Status ChangeRoutes(Call& call);
  absl::Status GetVolumeLabels(Call& call);
  absl::Status Dispatch(absl::string_view name, Call& call);

  Plugin& plugin_;
  const Leadership& leadership_;
  const std::string start_id_;
  Claims service_claims_;
  Claims route_claims_;
};

}  // namespace hawser::sdk::internal
