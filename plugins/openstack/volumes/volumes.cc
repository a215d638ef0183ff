#include "plugins/openstack/volumes/volumes.h"

#include <string>

#include "hawser/base/status.h"
#include "plugins/openstack/api/names.h"

namespace hawser::openstack {

absl::Status LocateVolume(Client& client, const sdk::CallContext& context, const pb::Volume& volume,
                          pb::GetVolumeLabelsResponse& response) {
  if (volume.source() != "cinder" &&
      (volume.source() != "csi" || volume.csi_driver() != "cinder.csi.openstack.org")) {
    return sdk::ImplementedElsewhere("not a Cinder volume");
  }
  if (volume.id().empty()) return absl::InvalidArgumentError("the volume has no id");
  HAWSER_ASSIGN_OR_RETURN(const Item found, client.Get(context, Volumes(), volume.id()));
  const std::string zone = ZoneLabel(found["availability_zone"].Text());
  if (!zone.empty() && !client.config().ignore_volume_zone) response.add_zones(zone);
  response.set_region(client.config().account.region);
  return absl::OkStatus();
}

}  // namespace hawser::openstack
