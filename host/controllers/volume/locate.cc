#include "host/controllers/volume/locate.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "host/kube/model/names.h"
#include "host/providers/result.h"

namespace hawser::host {
namespace {

using VolumeReply = absl::StatusOr<pb::GetVolumeLabelsResponse>;

pb::GetVolumeLabelsRequest VolumeRequest(const kube::PersistentVolume& volume,
                                         const std::string& cluster_name) {
  pb::GetVolumeLabelsRequest request;
  request.set_cluster_name(cluster_name);
  pb::Volume& out = *request.mutable_volume();
  out.set_name(volume.name);
  out.set_source(volume.source);
  out.set_csi_driver(volume.csi_driver);
  out.set_id(volume.disk_id);
  for (const auto [key, value] : volume.labels) {
    (*out.mutable_labels())[std::string(key)] = std::string(value);
  }
  return request;
}

VolumeAnswer ReadReply(const VolumeReply& reply, const std::string& plugin) {
  if (!reply.ok()) return {.result = FailedResult(reply.status()), .plugin = plugin};
  VolumeAnswer answer{.result = reply->result(), .plugin = plugin};
  if (!reply->has_result()) answer.result.set_outcome(pb::OUTCOME_DONE);
  Sanitize(answer.result);
  if (!IsDone(answer.result)) return answer;
  absl::StatusOr<Location> location = ReadLocation(*reply);
  if (location.ok()) {
    answer.location = *std::move(location);
  } else {
    answer.result = Nonsense(location.status().message());
  }
  return answer;
}

// Which of several plugins' answers stands. A failure ranks below a finding, since that is how a
// plugin for another account or region says that it has no such disk.
int Weight(const VolumeAnswer& answer) {
  if (IsPending(answer.result)) return 5;
  if (IsDone(answer.result)) return answer.location == Location() ? 1 : 4;
  if (!IsFailed(answer.result)) return 0;
  return answer.result.failure_kind() == pb::FAILURE_KIND_INVALID_INPUT ? 2 : 3;
}

VolumeAnswer Reconciled(const std::vector<VolumeAnswer>& answers) {
  VolumeAnswer best;
  best.result.set_outcome(pb::OUTCOME_IMPLEMENTED_ELSEWHERE);
  for (const VolumeAnswer& answer : answers) {
    if (Weight(answer) > Weight(best)) best = answer;
  }
  for (const VolumeAnswer& answer : answers) {
    if (Weight(answer) != Weight(best) || answer.location == best.location) continue;
    return {.result = FailedResult(absl::FailedPreconditionError(
                absl::StrCat("the plugins ", best.plugin, " and ", answer.plugin,
                             " find its disk in different places; the label hawser/provider "
                             "chooses")))};
  }
  return best;
}

bool AllowedByLabel(const kube::PersistentVolume& volume, const Plugin& plugin) {
  const absl::string_view named = volume.labels.Get(kube::kProviderKey);
  return named.empty() || absl::EqualsIgnoreCase(named, plugin.name());
}

}  // namespace

std::vector<PluginId> CandidatesFor(const kube::PersistentVolume& volume,
                                    const std::vector<Plugin*>& plugins) {
  std::vector<PluginId> candidates;
  for (PluginId id = 0; id < plugins.size(); ++id) {
    const Plugin& plugin = *plugins[id];
    if (AllowedByLabel(volume, plugin) &&
        (plugin.description() == nullptr || plugin.capabilities().volumes())) {
      candidates.push_back(id);
    }
  }
  return candidates;
}

Task<VolumeAnswer> LocateVolume(Executor& executor, Providers& providers,
                                kube::PersistentVolume volume) {
  const std::vector<Plugin*>& plugins = providers.plugins();
  const auto allowed = [&](const Plugin* plugin) { return AllowedByLabel(volume, *plugin); };
  if (std::none_of(plugins.begin(), plugins.end(), allowed)) {
    co_return VolumeAnswer{FailedResult(absl::InvalidArgumentError(
        absl::StrCat("the label hawser/provider=", volume.labels.Get(kube::kProviderKey),
                     " names no attached plugin")))};
  }
  for (const PluginId id : CandidatesFor(volume, plugins)) {
    absl::Status usable = co_await AwaitUp(*plugins[id], executor);
    if (usable.ok() && plugins[id]->capabilities().volumes()) {
      usable = co_await providers[id].sight.Confirm();
    }
    if (!usable.ok()) co_return VolumeAnswer{FailedResult(usable)};
  }

  Span span("locate volume");
  span.SetAttribute("k8s.volume.name", volume.name);
  const pb::GetVolumeLabelsRequest request = VolumeRequest(volume, providers.cluster_name());
  const std::vector<PluginId> candidates = CandidatesFor(volume, plugins);
  std::vector<Future<VolumeReply>> replies;
  replies.reserve(candidates.size());
  for (const PluginId id : candidates) {
    replies.push_back(plugins[id]->GetVolumeLabels(request, span.context()));
  }
  std::vector<VolumeAnswer> answers;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const VolumeReply reply = co_await replies[i];
    const Plugin& plugin = *plugins[candidates[i]];
    answers.push_back(ReadReply(reply, plugin.name()));
    // It has not said that the disk is not its own.
    if (!reply.ok() && (!plugin.health().ok() || absl::IsDeadlineExceeded(reply.status()))) {
      co_return answers.back();
    }
  }
  co_return Reconciled(answers);
}

}  // namespace hawser::host
