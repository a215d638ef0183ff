#pragma once

#include <memory>
#include <optional>
#include <string>

#include "host/providers/plugin.h"
#include "host/transport/session.h"

namespace hawser::host {

// A plugin behind a Unix socket. It connects, describes, checks health, and starts over for ever,
// at most a second apart. For the executor's thread only.
class SocketPlugin final : public Plugin {
 public:
  struct Settings {
    std::string name;
    std::string socket;
    std::string cluster_name;
    absl::Duration call_timeout;  // Zero leaves the plugin's own limits.
  };

  SocketPlugin(Executor& executor, Settings settings);

  [[nodiscard]] const std::string& name() const override { return settings_.name; }
  [[nodiscard]] const pb::DescribeResponse* description() const override {
    return description_.has_value() ? &*description_ : nullptr;
  }
  [[nodiscard]] const absl::Status& health() const override { return health_; }
  [[nodiscard]] absl::Time down_since() const override { return down_since_; }
  Subscription OnChange(std::function<void()> handler) override {
    return changes_.Add(std::move(handler));
  }

  Future<absl::StatusOr<pb::GetInstancesResponse>> GetInstances(
      const pb::GetInstancesRequest& request, const TraceContext& caller) override;
  std::shared_ptr<EnsureStream> EnsureLoadBalancers(const pb::EnsureLoadBalancersRequest& request,
                                                    const TraceContext& caller) override;
  Future<absl::StatusOr<pb::DeleteLoadBalancerResponse>> DeleteLoadBalancer(
      const pb::DeleteLoadBalancerRequest& request, const TraceContext& caller) override;
  Future<absl::StatusOr<pb::ListRoutesResponse>> ListRoutes(const pb::ListRoutesRequest& request,
                                                            const TraceContext& caller) override;
  Future<absl::StatusOr<pb::ChangeRoutesResponse>> ChangeRoutes(
      const pb::ChangeRoutesRequest& request, const TraceContext& caller) override;
  Future<absl::StatusOr<pb::GetVolumeLabelsResponse>> GetVolumeLabels(
      const pb::GetVolumeLabelsRequest& request, const TraceContext& caller) override;
  Future<absl::StatusOr<pb::GetMetricsResponse>> GetMetrics();

  // OK while the process answers and serves. Unlike health(), it does not wait for a Lease.
  [[nodiscard]] const absl::Status& link() const { return link_; }
  // When link() last became OK, or stopped being so.
  [[nodiscard]] absl::Time link_since() const { return link_since_; }
  // From the first call on, a plugin that declares a predecessor's Lease is down unless that is
  // the one named here, as "namespace/name".
  void SetPredecessorLeaseHeld(std::string key);

  // Lets the plugin, and its successors, write until then.
  void Grant(absl::Time until);
  // Cancels every call, ends the plugin's right to write, and connects no more.
  void Disconnect();
  // Whether a call that may write is under way.
  [[nodiscard]] bool writing() const { return writes_ > 0; }

 private:
  using SessionPtr = std::shared_ptr<Session>;
  enum class Access : uint8_t { kRead, kInitialize, kWrite };

  Task<> KeepConnected();
  Task<absl::Status> Attend();
  Task<absl::Status> Describe(Session& session);
  void SetUp();
  void SetDown(const absl::Status& why);
  // Returns whether the plugin came up or went down.
  bool UpdateHealth();

  // A dry run keeps the deadline of its `access`, but never counts as a write.
  template <typename Request>
  [[nodiscard]] Session::Call MakeCall(std::string method, const Request& request,
                                       const TraceContext& caller, Access access) const;
  [[nodiscard]] absl::Status Admit(const Session::Call& call) const;
  template <typename Response>
  Task<absl::StatusOr<Response>> Unary(Session::Call call);
  Task<> Ensure(Session::Call call, std::shared_ptr<EnsureStream> stream);

  Executor& executor_;
  const Settings settings_;
  std::optional<pb::DescribeResponse> description_;
  absl::Status link_;
  absl::Time link_since_;
  std::optional<std::string> lease_held_;
  absl::Status health_;
  absl::Time down_since_;
  absl::Status logged_;  // The last reason for being down that the log has.
  absl::Time granted_until_ = absl::InfinitePast();
  int writes_ = 0;
  bool disconnected_ = false;
  SessionPtr session_;  // Set once it has been described.
  Observers<> changes_;
  TaskGroup tasks_;
};

}  // namespace hawser::host
