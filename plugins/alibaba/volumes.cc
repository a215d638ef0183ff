#include "plugins/alibaba/volumes.h"

#include <vector>

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"

namespace hawser::alibaba {

absl::Status LocateDisk(const Cluster& cluster, const sdk::CallContext& context,
                        const std::string& id, pb::GetVolumeLabelsResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const std::vector<Fields> disks,
                          cluster.client.List(context, Product::kEcs, "DescribeDisks",
                                              {{"DiskIds", JsonList({id})}}, "Disks.Disk"));
  for (const Fields& disk : disks) {
    if (disk.Text("DiskId") != id) continue;
    for (const std::string& zone : disk.List("ZoneId")) response.add_zones(zone);
    response.set_region(disk.Text("RegionId"));
    return absl::OkStatus();
  }
  return absl::NotFoundError(
      absl::StrCat("ECS has no disk ", QuotedExcerpt(id), " in ", cluster.config.region));
}

}  // namespace hawser::alibaba
