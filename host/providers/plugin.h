#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <variant>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "hawser/base/future.h"
#include "hawser/base/observers.h"
#include "hawser/base/task.h"
#include "hawser/base/trace.h"
#include "hawser/cloudprovider/v1/cloud_provider.pb.h"
#include "host/work/waiting.h"

namespace hawser::host {

namespace pb = cloudprovider::v1;

// The responses of an ensure, and last its status.
using EnsureStream = Mailbox<std::variant<pb::EnsureLoadBalancersResponse, absl::Status>>;

// One attached plugin: the seam between the controllers and gRPC. Every call has a deadline, and
// fails at once while the plugin is down. For the executor's thread only.
class Plugin {
 public:
  virtual ~Plugin() = default;

  // The name that it is attached under.
  [[nodiscard]] virtual const std::string& name() const = 0;
  // What it last said of itself, also while it is down; null if it has never answered. Do not hold
  // it across a co_await.
  [[nodiscard]] virtual const pb::DescribeResponse* description() const = 0;
  // OK while calls can be made; otherwise why not.
  [[nodiscard]] virtual const absl::Status& health() const = 0;
  // When it went down, on the executor's clock.
  [[nodiscard]] virtual absl::Time down_since() const = 0;
  // Calls `handler` when it comes up or goes down. Every call made to an earlier process has ended
  // before a new one comes up.
  virtual Subscription OnChange(std::function<void()> handler) = 0;

  // `caller` is the span that the call is made for.
  virtual Future<absl::StatusOr<pb::GetInstancesResponse>> GetInstances(
      const pb::GetInstancesRequest& request, const TraceContext& caller) = 0;
  virtual std::shared_ptr<EnsureStream> EnsureLoadBalancers(
      const pb::EnsureLoadBalancersRequest& request, const TraceContext& caller) = 0;
  virtual Future<absl::StatusOr<pb::DeleteLoadBalancerResponse>> DeleteLoadBalancer(
      const pb::DeleteLoadBalancerRequest& request, const TraceContext& caller) = 0;
  virtual Future<absl::StatusOr<pb::ListRoutesResponse>> ListRoutes(
      const pb::ListRoutesRequest& request, const TraceContext& caller) = 0;
  virtual Future<absl::StatusOr<pb::ChangeRoutesResponse>> ChangeRoutes(
      const pb::ChangeRoutesRequest& request, const TraceContext& caller) = 0;
  virtual Future<absl::StatusOr<pb::GetVolumeLabelsResponse>> GetVolumeLabels(
      const pb::GetVolumeLabelsRequest& request, const TraceContext& caller) = 0;

  // All false for a plugin that has never answered.
  [[nodiscard]] const pb::Capabilities& capabilities() const {
    return description() == nullptr ? pb::Capabilities::default_instance()
                                    : description()->capabilities();
  }
};

// A plugin's place in the host's list of them.
using PluginId = size_t;

// The x-request-id of the calls made for a span, as both sides log it.
std::string RequestId(const TraceContext& caller);

// Returns the plugin's health, but first gives one that has only just gone down, or is starting, a
// few seconds to come up: a restart should raise no Warning.
Task<absl::Status> AwaitUp(Plugin& plugin, Executor& executor);

}  // namespace hawser::host
