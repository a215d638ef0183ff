#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "hawser/base/observers.h"
#include "hawser/base/task.h"
#include "host/kube/model/api.h"
#include "host/providers/instance_batcher.h"
#include "host/providers/ownership.h"
#include "host/work/waiting.h"

namespace hawser::host {

// Keeps one plugin's view of the cluster's Nodes current, and judges whether it is blind: it has
// Ready Nodes and finds none of its Nodes, as with the wrong account, region or permissions. To
// such a plugin everything looks absent, so nothing is written through it or on its word. For the
// executor's thread only.
class Sight {
 public:
  Sight(Executor& executor, Plugin& plugin, PluginId id, Ownership& ownership,
        InstanceBatcher& instances, kube::Store<kube::Node>& nodes, kube::EventRecorder& events,
        absl::Duration period);

  // OK if the plugin is up, was not blind a moment ago, and has been asked about every Node that
  // may be its own. Look-ups that fail do not count against it. Await it before each write.
  Task<absl::Status> Confirm();
  // Whether to believe a plugin that has just said, of a call made at `asked_at`, that something is
  // gone. The same process must now find an instance, unless it has no Ready Node.
  Task<absl::Status> VouchForAbsence(absl::Time asked_at);

  [[nodiscard]] bool blind() const { return blind_; }
  // Calls `handler` when a blind plugin sees again.
  Subscription OnRestored(std::function<void()> handler) {
    return restored_.Add(std::move(handler));
  }

 private:
  // What a round of look-ups showed.
  struct Tally {
    bool found = false;
    NodePtr missed;  // A Ready Node whose instance it says is not there.
    absl::Status error;
  };

  // On evidence gathered at `since` or later. Callers share one probe.
  Task<absl::Status> Confirm(absl::Time since);
  Task<> Watch();
  Task<> Judge();
  Task<Tally> Probe();
  Task<Tally> Ask(std::vector<NodePtr> nodes, bool until_found);
  [[nodiscard]] std::vector<NodePtr> NodesToSurvey(bool all_doubtful) const;
  void SurveySoon();
  Task<> SurveyNewNodes();
  void SetBlind(const NodePtr& missed);

  Executor& executor_;
  Plugin& plugin_;
  const PluginId id_;
  Ownership& ownership_;
  InstanceBatcher& instances_;
  kube::Store<kube::Node>& nodes_;
  kube::EventRecorder& events_;
  const absl::Duration period_;

  // These three hold for one epoch of the plugin.
  uint64_t epoch_ = 0;
  absl::Time judged_at_ = absl::InfinitePast();
  absl::Status verdict_;

  absl::Time up_since_ = absl::InfinitePast();
  absl::Status doubt_;  // Why the last judgement showed nothing either way.
  bool blind_ = false;
  bool judging_ = false;
  bool surveying_ = false;
  bool survey_wanted_ = false;
  Signal judged_;
  Signal came_up_;
  Observers<> restored_;
  std::vector<Subscription> subscriptions_;
  TaskGroup tasks_;
};

}  // namespace hawser::host
