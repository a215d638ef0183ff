#include "plugins/gcp/volumes/volumes.h"

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/compare.h"
#include "plugins/gcp/config/syntax.h"

namespace hawser::gcp {
namespace {

constexpr absl::string_view kUnspecified = "UNSPECIFIED";

// The scope is left empty if the volume does not tell it.
absl::StatusOr<Link> DiskOf(const Cluster& cluster, const pb::Volume& volume) {
  Link disk = {.project = cluster.project, .collection = "disks", .name = volume.id()};
  if (volume.source() == "csi") {
    const std::vector<std::string> parts = absl::StrSplit(volume.id(), '/');
    if (parts.size() != 6 || parts[0] != "projects" || parts[4] != "disks" ||
        (parts[2] != "zones" && parts[2] != "regions")) {
      return absl::InvalidArgumentError(
          absl::StrCat("volumeHandle ", QuotedExcerpt(volume.id()),
                       " is not projects/P/zones/Z/disks/NAME or projects/P/regions/R/disks/NAME"));
    }
    if (parts[1] != kUnspecified) disk.project = parts[1];
    if (parts[3] != kUnspecified) disk.scope = absl::StrCat(parts[2], "/", parts[3]);
    disk.name = parts[5];
  }
  if (!IsName(disk.name)) {
    return absl::InvalidArgumentError(
        absl::StrCat("disk ", QuotedExcerpt(disk.name), " ", kNotAName));
  }
  for (const char* key :
       {"topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"}) {
    const auto label = volume.labels().find(key);
    if (!disk.scope.empty() || label == volume.labels().end() || label->second.empty()) continue;
    const size_t joint = label->second.find("__");
    disk.scope = joint == std::string::npos ? "zones/" + label->second
                                            : "regions/" + RegionOf(label->second.substr(0, joint));
  }
  return disk;
}

// Empty if there is no such disk.
absl::StatusOr<cloud::StringSet> ZonesOf(const Cluster& cluster, const sdk::CallContext& context,
                                         const Link& disk) {
  HAWSER_ASSIGN_OR_RETURN(const Json found, cluster.compute.Get(context, disk));
  cloud::StringSet zones;
  if (found.is_null()) return zones;
  if (absl::StartsWith(disk.scope, "zones/")) zones.insert(disk.Place());
  for (const std::string& zone : JsonView(found)["replicaZones"].Texts()) {
    zones.insert(NameOf(zone));
  }
  return zones;
}

absl::StatusOr<cloud::StringSet> SearchRegion(const Cluster& cluster,
                                              const sdk::CallContext& context, Link disk) {
  disk.scope = "regions/" + cluster.region;
  HAWSER_ASSIGN_OR_RETURN(cloud::StringSet zones, ZonesOf(cluster, context, disk));
  if (!zones.empty()) return zones;
  HAWSER_ASSIGN_OR_RETURN(const std::vector<std::string> managed, cluster.ManagedZones(context));
  for (const std::string& zone : managed) {
    disk.scope = "zones/" + zone;
    HAWSER_ASSIGN_OR_RETURN(cloud::StringSet hit, ZonesOf(cluster, context, disk));
    zones.merge(hit);
  }
  if (zones.size() < 2) return zones;
  return absl::InvalidArgumentError(absl::StrCat("the zones ", cloud::Listed(zones),
                                                 " each have a disk ", disk.name,
                                                 "; set the label topology.kubernetes.io/zone"));
}

}  // namespace

bool IsPersistentDisk(const pb::Volume& volume) {
  return volume.source() == "gcePersistentDisk" ||
         (volume.source() == "csi" && volume.csi_driver() == "pd.csi.storage.gke.io");
}

absl::Status LocateDisk(const Cluster& cluster, const sdk::CallContext& context,
                        const pb::Volume& volume, pb::GetVolumeLabelsResponse& response) {
  // The in-tree provisioner's name for a disk that it has yet to create.
  if (volume.id() == "placeholder-for-provisioning") return absl::OkStatus();
  HAWSER_ASSIGN_OR_RETURN(const Link disk, DiskOf(cluster, volume));
  HAWSER_ASSIGN_OR_RETURN(const cloud::StringSet zones, disk.scope.empty()
                                                            ? SearchRegion(cluster, context, disk)
                                                            : ZonesOf(cluster, context, disk));
  if (zones.empty()) {
    return absl::NotFoundError(
        absl::StrCat("there is no disk ", disk.name, " in ",
                     disk.scope.empty() ? "the cluster's zones" : QuotedExcerpt(disk.Place())));
  }
  for (const std::string& zone : zones) response.add_zones(zone);
  response.set_region(RegionOf(*zones.begin()));
  return absl::OkStatus();
}

}  // namespace hawser::gcp
