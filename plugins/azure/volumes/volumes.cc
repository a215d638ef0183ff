#include "plugins/azure/volumes/volumes.h"

#include "absl/strings/str_cat.h"

#include "hawser/base/text.h"

namespace hawser::azure {

absl::Status LocateVolume(Arm& arm, const sdk::CallContext& context, const pb::Volume& volume,
                          pb::GetVolumeLabelsResponse& response) {
  const bool csi = volume.source() == "csi" && volume.csi_driver() == "disk.csi.azure.com";
  if (!csi && volume.source() != "azureDisk") return sdk::ImplementedElsewhere("not an Azure disk");
  // A blob is no managed disk, and has no place that could be asked for.
  if (absl::StartsWithIgnoreCase(volume.id(), "http")) return absl::OkStatus();
  const std::optional<ResourceId> id = ResourceId::Parse(volume.id());
  if (!id.has_value() || !Same(id->type, "Microsoft.Compute/disks")) {
    return absl::InvalidArgumentError(
        absl::StrCat(QuotedExcerpt(volume.id()), " is not the id of a managed disk"));
  }
  HAWSER_ASSIGN_OR_RETURN(const Json found, arm.Get(context, volume.id()));
  if (found.is_null()) return absl::NotFoundError("the disk " + volume.id() + " does not exist");
  const JsonView disk(found);
  HAWSER_ASSIGN_OR_RETURN(const std::string location, disk.RequiredText("location"));
  response.set_region(RegionName(location));
  const std::vector<std::string> zones = disk["zones"].Texts();
  if (!zones.empty() && !absl::EndsWithIgnoreCase(NameOf(disk["sku"]), "_ZRS")) {
    response.add_zones(absl::StrCat(response.region(), "-", zones.front()));
  }
  return absl::OkStatus();
}

}  // namespace hawser::azure
