#pragma once

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "hawser/cloudprovider/v1/routes.pb.h"
#include "plugins/azure/instances/finder.h"

namespace hawser::azure {

// The cluster's route table. Only routes that are named as cloud-provider-azure names them are
// listed or changed. Thread-safe, given that writing calls come one at a time.
class Routes {
 public:
  static absl::Status List(Arm& arm, const sdk::CallContext& context,
                           const pb::ListRoutesRequest& request, pb::ListRoutesResponse& response);
  // One write for all. Too soon after the last, the answers are pending, and the host gathers more.
  absl::Status Change(Listings& listings, const sdk::CallContext& context,
                      const pb::ChangeRoutesRequest& request, pb::ChangeRoutesResponse& response);

 private:
  absl::Time last_write_ = absl::InfinitePast();
};

}  // namespace hawser::azure
