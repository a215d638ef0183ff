#include "plugins/tencent/volumes.h"

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"

namespace hawser::tencent {

absl::Status LocateDisk(const Cluster& cluster, const sdk::CallContext& context,
                        const std::string& id, pb::GetVolumeLabelsResponse& response) {
  if (!IsResourceId(id, "disk-")) {
    return absl::InvalidArgumentError(
        absl::StrCat("volume handle ", QuotedExcerpt(id), " is not an id such as disk-1a2b3c4d"));
  }
  HAWSER_ASSIGN_OR_RETURN(const Page page,
                          cluster.api.ReadPage(context, kCbs, "DescribeDisks",
                                               {{"DiskIds", Json::array({id})}}, "DiskSet"));
  for (const Json& item : page.items) {
    const JsonView disk(item);
    if (disk["DiskId"].Text() != id) continue;
    HAWSER_ASSIGN_OR_RETURN(*response.add_zones(), disk["Placement"].RequiredText("Zone"));
    response.set_region(cluster.config.site.region);
    return absl::OkStatus();
  }
  return absl::NotFoundError(
      absl::StrCat("there is no disk ", id, " in ", cluster.config.site.region));
}

}  // namespace hawser::tencent
