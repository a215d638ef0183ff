#include "plugins/aws/volumes/volumes.h"

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "plugins/aws/config/endpoints.h"

namespace hawser::aws {

bool IsEbsVolume(const pb::Volume& volume) {
  return volume.source() == "awsElasticBlockStore" ||
         (volume.source() == "csi" && volume.csi_driver() == "ebs.csi.aws.com");
}

absl::Status LocateVolume(const Cluster& cluster, const sdk::CallContext& context,
                          const pb::Volume& volume, pb::GetVolumeLabelsResponse& response) {
  // The in-tree provisioner's name for a volume that it has yet to create.
  if (volume.id() == "placeholder-for-provisioning") return absl::OkStatus();
  const std::string id = volume.id().substr(volume.id().rfind('/') + 1);
  if (!absl::StartsWith(id, "vol-")) {
    return absl::InvalidArgumentError(absl::StrCat("volume id ", QuotedExcerpt(volume.id()),
                                                   " is not vol-ID or aws://ZONE/vol-ID"));
  }
  std::string zone;
  HAWSER_RETURN_IF_ERROR(cluster.ec2.List(context, "DescribeVolumes",
                                          Params().Filter("volume-id", id), "volumeSet",
                                          [&](const Xml& xml) {
                                            if (xml.Text("volumeId") == id)
                                              zone = xml.Text("availabilityZone");
                                          }));
  if (zone.empty()) {
    return absl::NotFoundError(
        absl::StrCat("EC2 has no volume ", QuotedExcerpt(id), " in ", cluster.region));
  }
  response.add_zones(zone);
  response.set_region(RegionOfZone(zone).value_or(cluster.region));
  return absl::OkStatus();
}

}  // namespace hawser::aws
