#include "host/controllers/volume/plan.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "hawser/base/text.h"
#include "host/kube/model/names.h"
#include "host/kube/model/syntax.h"

namespace hawser::host {
namespace {

using nlohmann::json;

constexpr absl::string_view kZoneSeparator = "__";
// What a provisioner names a disk that it has not made yet.
constexpr absl::string_view kPlaceholderDisk = "placeholder-for-provisioning";
constexpr size_t kMostZones = 64;

absl::Status NotALabelValue(absl::string_view what, absl::string_view value) {
  return absl::InvalidArgumentError(
      absl::StrCat("the ", what, " ", QuotedExcerpt(value), " is not a valid label value"));
}

}  // namespace

bool NeedsLocation(const kube::PersistentVolume& volume) {
  if (volume.source.empty() || volume.deleting || volume.disk_id == kPlaceholderDisk ||
      absl::EqualsIgnoreCase(volume.labels.Get(kube::kProviderKey), kube::kNoProvider)) {
    return false;
  }
  return !volume.has_node_affinity || volume.labels.Get(kube::kZoneLabel).empty() ||
         volume.labels.Get(kube::kRegionLabel).empty();
}

absl::StatusOr<Location> ReadLocation(const pb::GetVolumeLabelsResponse& response) {
  std::set<std::string> zones;
  for (const std::string& entry : response.zones()) {
    for (absl::string_view zone : absl::StrSplit(entry, kZoneSeparator)) {
      zone = absl::StripAsciiWhitespace(zone);
      if (zone.empty() || !kube::IsLabelValue(zone)) return NotALabelValue("zone", entry);
      zones.emplace(zone);
    }
  }
  if (zones.size() > kMostZones) {
    return absl::InvalidArgumentError(absl::StrCat("more than ", kMostZones, " zones"));
  }
  if (!kube::IsLabelValue(response.region())) return NotALabelValue("region", response.region());
  return Location{{zones.begin(), zones.end()}, response.region()};
}

Patch PlanVolume(const kube::PersistentVolume& volume, const Location& location) {
  Patch patch(kube::Subresource::kNone);
  json requirements = json::array();
  const auto place = [&](absl::string_view key, absl::string_view beta_key,
                         const std::vector<std::string>& values) {
    requirements.push_back({{"key", std::string(key)}, {"operator", "In"}, {"values", values}});
    const std::string label = absl::StrJoin(values, kZoneSeparator);
    // Many zones do not fit one label. The affinity still has them all.
    if (!kube::IsLabelValue(label)) return;
    patch.SetLabel(volume.labels, key, label);
    // The scheduler heeds both, so a stale twin would leave no Node that fits.
    if (volume.labels.Find(beta_key).has_value()) patch.SetLabel(volume.labels, beta_key, label);
  };
  if (!location.zones.empty()) place(kube::kZoneLabel, kube::kBetaZoneLabel, location.zones);
  if (!location.region.empty())
    place(kube::kRegionLabel, kube::kBetaRegionLabel, {location.region});
  if (!volume.has_node_affinity && !requirements.empty()) {
    json affinity;
    affinity["required"]["nodeSelectorTerms"][0]["matchExpressions"] = requirements;
    patch.SetSpec("nodeAffinity", affinity);
  }
  return patch;
}

}  // namespace hawser::host
