#include "host/controllers/service/progress.h"

#include <algorithm>

#include "host/controllers/service/plan.h"
#include "host/kube/model/names.h"

namespace hawser::host {
namespace {

// Keeps a fight with another writer of the status from becoming a tight loop.
constexpr absl::Duration kRepairGap = absl::Seconds(1);

}  // namespace

bool IsTamperedWith(const kube::Service& service, const Progress& progress) {
  return (!progress.ingress.empty() && service.ingress != progress.ingress) ||
         !std::all_of(
             progress.plugin_finalizers.begin(), progress.plugin_finalizers.end(),
             [&service](const std::string& name) { return kube::HasFinalizer(service, name); });
}

Due WhatIsDue(const kube::Service& service, const Surroundings& surroundings,
              const Progress& progress, absl::Time now) {
  const Surroundings& before = progress.tried_in;
  if (progress.tried == nullptr || !SameInputs(*progress.tried, service) ||
      before.plugin != surroundings.plugin) {
    return {Occasion::kChanged};
  }
  const bool targets_changed =
      before.backends != surroundings.backends || before.endpoints != surroundings.endpoints;
  absl::Time due = before.epoch == surroundings.epoch ? progress.due : now;
  Occasion occasion = Occasion::kDrift;
  if (progress.phase == Progress::Phase::kReady) {
    if (targets_changed) return {Occasion::kBackends};
    if (IsTamperedWith(service, progress)) due = std::min(due, progress.tried_at + kRepairGap);
  } else if (progress.phase == Progress::Phase::kPending) {
    occasion = Occasion::kPoll;
  } else {
    // A load balancer that fails on one setting may still take new backends.
    if (targets_changed && !progress.throttled) due = std::min(due, progress.tried_at + kRepairGap);
    occasion = Occasion::kChanged;
  }
  return due <= now ? Due{occasion} : Due{Occasion::kNone, due - now};
}

}  // namespace hawser::host
