#include "host/controllers/volume/volume_controller.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/log.h"
#include "host/controllers/common/write.h"
#include "host/kube/model/names.h"
#include "host/providers/result.h"

namespace hawser::host {
namespace {

// Each is a call to the cloud, and the first start may find thousands.
constexpr size_t kVolumesInFlight = 4;

std::string Described(const Location& location) {
  std::vector<std::string> parts;
  if (!location.zones.empty()) parts.push_back("zone " + absl::StrJoin(location.zones, " and "));
  if (!location.region.empty()) parts.push_back("region " + location.region);
  return absl::StrJoin(parts, " of ");
}

}  // namespace

VolumeController::VolumeController(const ControllerContext& context, Volumes* volumes)
    : context_(context),
      volumes_(*volumes),
      problems_(context.executor, context.events),
      queue_(context.executor,
             {.name = "volume",
              .backoff = {absl::Seconds(1), absl::Minutes(5)},
              .lane_of = [this](const std::string& name) { return LaneOf(name); },
              .reconcile = [this](std::string name) { return Reconcile(std::move(name)); }}),
      subscriptions_(context.providers.OnUsable([this](PluginId /*plugin*/) {
        // A new process may know more kinds of volume.
        for (const auto& [name, volume] : volumes_.objects()) VolumeChanged(nullptr, volume);
      })) {
  subscriptions_.push_back(volumes_.OnChange(
      [this](const auto& before, const auto& after) { VolumeChanged(before, after); }));
  for (const auto& [name, volume] : volumes_.objects()) VolumeChanged(nullptr, volume);
}

void VolumeController::VolumeChanged(const Volumes::Ptr& before, const Volumes::Ptr& after) {
  const std::string& name = (after == nullptr ? before : after)->name;
  settled_.erase(name);
  if (after != nullptr && NeedsLocation(*after)) {
    queue_.Add(name);
  } else {
    problems_.Clear(name);
  }
}

WorkQueue::Lane VolumeController::LaneOf(const std::string& name) const {
  const Volumes::Ptr volume = volumes_.Find(name);
  if (volume == nullptr) return {"", kVolumesInFlight};
  return {absl::StrJoin(CandidatesFor(*volume, context_.providers.plugins()), ","),
          kVolumesInFlight};
}

Task<Next> VolumeController::Reconcile(std::string name) {
  const Volumes::Ptr volume = volumes_.Find(name);
  if (volume == nullptr || !NeedsLocation(*volume) || settled_.contains(name)) {
    co_return Next::Rest();
  }
  const VolumeAnswer answer = co_await LocateVolume(context_.executor, context_.providers, *volume);
  const Volumes::Ptr current = volumes_.Find(name, volume->uid);
  if (current == nullptr || !NeedsLocation(*current)) co_return Next::Rest();
  const pb::Result& result = answer.result;
  RecordEvents(result, volume->ref(), context_.events);
  if (IsPending(result)) {
    problems_.Note(name, volume->ref(), "Pending", result.message());
    co_return Next::After(RetryAfter(result));
  }
  if (IsFailed(result)) {
    Warn(*volume, result.message());
    const bool hopeless = result.failure_kind() == pb::FAILURE_KIND_INVALID_INPUT;
    co_return hopeless ? Next::Rest() : Next::Retry(RetryAfter(result));
  }
  problems_.Clear(name);
  if (!IsDone(result)) co_return Next::Rest();
  const absl::Status status = co_await Label(volume, answer);
  if (status.ok() || absl::IsNotFound(status)) co_return Next::Rest();
  if (!absl::IsAborted(status)) Warn(*volume, status.message());
  co_return Next::Retry();
}

Task<absl::Status> VolumeController::Label(Volumes::Ptr volume, const VolumeAnswer& answer) {
  bool changed = false;
  const auto plan = [&](const kube::PersistentVolume& current) -> absl::StatusOr<Patch> {
    if (current.labels.Get(kube::kProviderKey) != volume->labels.Get(kube::kProviderKey)) {
      return absl::AbortedError("its label hawser/provider changed meanwhile");
    }
    Patch patch = PlanVolume(current, answer.location);
    changed = !patch.empty();
    return patch;
  };
  const absl::Status status = co_await Write(context_, volumes_, *volume, plan);
  if (!status.ok()) co_return status;
  if (changed) {
    const std::string message = absl::StrCat("Its disk is in ", Described(answer.location));
    LogInfo("Labelled volume", {{"volume", volume->name}, {"plugin", answer.plugin}});
    context_.events.Record(volume->ref(), kube::EventType::kNormal, "VolumeLabeled", message);
  }
  // Or our own write would have the cloud asked again.
  if (const Volumes::Ptr current = volumes_.Find(volume->name, volume->uid)) {
    const absl::StatusOr<Patch> left = plan(*current);
    if (left.ok() && left->empty() && NeedsLocation(*current)) settled_.insert(volume->name);
  }
  co_return status;
}

void VolumeController::Warn(const kube::PersistentVolume& volume, absl::string_view why) {
  if (volumes_.Find(volume.name, volume.uid) == nullptr) return;
  const std::string message = absl::StrCat("Volume is not labelled: ", why);
  if (problems_.Warn(volume.name, volume.ref(), "FailedToLabelVolume", message)) {
    LogWarning(message, {{"volume", volume.name}});
  }
}

}  // namespace hawser::host
