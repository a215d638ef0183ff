#pragma once

#include <functional>
#include <memory>
#include <string>

#include "host/ctl/plan/ledger.h"
#include "host/ctl/plan/still_clock.h"
#include "host/providers/plugin.h"

namespace hawser::host::ctl {

// What the controllers take for a plugin during a plan. Each call that could write goes out as a
// dry run, whose changes go in the ledger; to a plugin that has no dry run, none goes out.
class DryRunPlugin final : public Plugin {
 public:
  // REQUIRES: `real` is up. `answered` is called after each answer.
  DryRunPlugin(StillClock& clock, Plugin& real, Ledger& ledger, std::function<void()> answered)
      : clock_(clock),
        real_(real),
        ledger_(ledger),
        answered_(std::move(answered)),
        description_(*real.description()) {}

  // It stays as it was at the start. If the real one goes down, calls fail.
  [[nodiscard]] const std::string& name() const override { return real_.name(); }
  [[nodiscard]] const pb::DescribeResponse* description() const override { return &description_; }
  [[nodiscard]] const absl::Status& health() const override { return up_; }
  [[nodiscard]] absl::Time down_since() const override { return absl::InfinitePast(); }
  Subscription OnChange(std::function<void()> /*handler*/) override { return {}; }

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

  // How soon a controller is told to ask again after "make this update, then ask again".
  static constexpr absl::Duration kAskAgain = absl::Milliseconds(10);

 private:
  // Asked before each call, since the process may have been replaced.
  [[nodiscard]] bool CanDryRun() const { return real_.capabilities().dry_run(); }

  Task<absl::StatusOr<pb::GetInstancesResponse>> LookUp(pb::GetInstancesRequest request,
                                                        TraceContext caller);
  Task<Done> Ensure(pb::EnsureLoadBalancersRequest request, TraceContext caller,
                    std::shared_ptr<EnsureStream> out);
  Task<absl::StatusOr<pb::DeleteLoadBalancerResponse>> Delete(pb::DeleteLoadBalancerRequest request,
                                                              TraceContext caller);
  Task<absl::StatusOr<pb::ListRoutesResponse>> List(pb::ListRoutesRequest request,
                                                    TraceContext caller);
  Task<absl::StatusOr<pb::ChangeRoutesResponse>> Change(pb::ChangeRoutesRequest request,
                                                        TraceContext caller);
  Task<absl::StatusOr<pb::GetVolumeLabelsResponse>> Locate(pb::GetVolumeLabelsRequest request,
                                                           TraceContext caller);

  // Puts the result's changes in the ledger. `step` orders the calls that one subject gets.
  void NoteChanges(const Subject& subject, absl::string_view step, pb::Result& result);
  // The delete of a route that is `replaced` may be listed with its create.
  void NoteRoute(const pb::Route& route, pb::ChangeAction action, bool replaced,
                 pb::Result& result);
  // Does nothing for a result that has not failed.
  void NoteFailure(const Subject& subject, absl::string_view what, pb::Result result);
  // Returns the result to give the controller in the plugin's place.
  pb::Result CannotPlan(const Subject& subject, absl::string_view work);

  StillClock& clock_;
  Plugin& real_;
  Ledger& ledger_;
  const std::function<void()> answered_;
  const pb::DescribeResponse description_;
  const absl::Status up_;
};

}  // namespace hawser::host::ctl
