#include "sdk/conformance/steps/volumes.h"

namespace hawser::conformance {

pb::GetVolumeLabelsResponse LocateOnce(Trial& t, const pb::Volume& volume) {
  pb::GetVolumeLabelsRequest request;
  request.set_cluster_name(t.fixture().cluster_name);
  *request.mutable_volume() = volume;
  return t.WithResult<pb::GetVolumeLabelsResponse>(
      *t.Send("GetVolumeLabels", request.SerializeAsString()));
}

pb::GetVolumeLabelsResponse Locate(Trial& t, const pb::Volume& volume) {
  Patience patience(t);
  pb::GetVolumeLabelsResponse response = LocateOnce(t, volume);
  while (patience.Again(response.result())) response = LocateOnce(t, volume);
  return response;
}

}  // namespace hawser::conformance
