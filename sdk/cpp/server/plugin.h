// The class that a plugin implements. The proto files give the meaning of each call and field.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

#include "hawser/cloudprovider/v1/describe.pb.h"
#include "hawser/cloudprovider/v1/instances.pb.h"
#include "hawser/cloudprovider/v1/load_balancers.pb.h"
#include "hawser/cloudprovider/v1/routes.pb.h"
#include "hawser/cloudprovider/v1/volumes.pb.h"
#include "hawser/server/call_context.h"
#include "hawser/server/result.h"

namespace hawser::sdk {

// One Service of a batch, which no other writing call touches until it is finished.
class ClaimedService {
 public:
  virtual ~ClaimedService() = default;

  [[nodiscard]] virtual const pb::LoadBalancerSpec& spec() const = 0;
  virtual CallContext& context() = 0;
  // For the ingress and the Pod conditions.
  virtual pb::EnsureLoadBalancersResponse& response() = 0;
  // Sends the result now. Only the first call counts. Safe on any thread.
  virtual void Finish(const absl::Status& status) = 0;
};

// The Services of one EnsureLoadBalancers call. Use one of the two methods, once.
class ServiceBatch {
 public:
  virtual ~ServiceBatch() = default;

  // Runs `ensure` for the Services concurrently, and finishes each with the status returned.
  virtual void ForEach(absl::FunctionRef<absl::Status(ClaimedService&)> ensure) = 0;
  // Waits until all the Services are free. Those left unfinished when EnsureLoadBalancers returns
  // are finished with its status.
  virtual absl::StatusOr<std::vector<ClaimedService*>> ClaimAll() = 0;
};

// Override Describe, and the methods of the capabilities that it declares; the others answer
// Unimplemented. Where a call has a form for one object and a form for the batch, override either.
//
// Methods may block, and are called from many threads at once. A method fills in its response,
// except for `result`: the SDK makes that of the status returned (see result.h) and of what the
// context collected. An exception is a transient failure. A dry run is not a writing call: it needs
// no leadership, and may run beside one.
class Plugin {
 public:
  virtual ~Plugin() = default;

  // For --check-config: the settings in effect, as lines of text, with secrets masked.
  [[nodiscard]] virtual std::string EffectiveSettings() const { return ""; }
  // Called once, when the socket is ours and before the first call; never under --check-config.
  // Start threads here, and end them in the destructor. An error ends the process, so do not
  // depend on the cloud.
  virtual absl::Status Start() { return absl::OkStatus(); }

  // Must not call the cloud. The SDK sets the start id and the capabilities `metrics` and
  // `fencing`, and the version if it is left empty.
  virtual absl::Status Describe(const pb::DescribeRequest& request,
                                pb::DescribeResponse& response) = 0;

  // `instance` comes with its `node_name`. A missing instance is OK, with a state that says so.
  virtual absl::Status GetInstance(CallContext& context, const pb::GetInstancesRequest& request,
                                   const pb::Node& node, pb::Instance& instance);
  // By default, GetInstance for each Node, concurrently. An error fails every Node; to fail one,
  // set its `result`.
  virtual absl::Status GetInstances(CallContext& context, const pb::GetInstancesRequest& request,
                                    pb::GetInstancesResponse& response);

  // No other writing call runs for this Service meanwhile. `response` is sent whatever the status,
  // so a pending result can carry an early ingress.
  virtual absl::Status EnsureLoadBalancer(CallContext& context,
                                          const pb::EnsureLoadBalancersRequest& request,
                                          const pb::LoadBalancerSpec& spec,
                                          pb::EnsureLoadBalancersResponse& response);
  // By default, EnsureLoadBalancer for each Service, concurrently. Override it to read something
  // once for all, or to merge many Services into one write.
  virtual absl::Status EnsureLoadBalancers(CallContext& context,
                                           const pb::EnsureLoadBalancersRequest& request,
                                           ServiceBatch& batch);
  virtual absl::Status GetLoadBalancer(CallContext& context,
                                       const pb::GetLoadBalancerRequest& request,
                                       pb::GetLoadBalancerResponse& response);
  // No other writing call runs for this Service meanwhile.
  virtual absl::Status DeleteLoadBalancer(CallContext& context,
                                          const pb::DeleteLoadBalancerRequest& request);

  virtual absl::Status ListRoutes(CallContext& context, const pb::ListRoutesRequest& request,
                                  pb::ListRoutesResponse& response);
  virtual absl::Status CreateRoute(CallContext& context, const pb::ChangeRoutesRequest& request,
                                   const pb::Route& route);
  virtual absl::Status DeleteRoute(CallContext& context, const pb::ChangeRoutesRequest& request,
                                   const pb::Route& route);
  // By default the two above, one route at a time, deletes first. A route is not created if the
  // delete of its destination failed. An override sets each result itself; an error fails them all.
  // No other writing ChangeRoutes call runs meanwhile.
  virtual absl::Status ChangeRoutes(CallContext& context, const pb::ChangeRoutesRequest& request,
                                    pb::ChangeRoutesResponse& response);

  virtual absl::Status GetVolumeLabels(CallContext& context,
                                       const pb::GetVolumeLabelsRequest& request,
                                       pb::GetVolumeLabelsResponse& response);
};

}  // namespace hawser::sdk
