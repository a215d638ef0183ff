// GetVolumeLabels.

#include "sdk/conformance/steps/volumes.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/syntax.h"

namespace hawser::conformance {
namespace {

void KnownVolumes(Trial& t) {
  for (const Fixture::Volume& known : t.fixture().volumes) {
    if (known.absent) continue;
    const pb::GetVolumeLabelsResponse found = Locate(t, known.volume);
    t.Expect(IsDone(found.result()), "a done result");
    const std::set<std::string> zones(found.zones().begin(), found.zones().end());
    t.Expect(std::all_of(zones.begin(), zones.end(), IsLabelValue) && !zones.contains("") &&
                 IsLabelValue(found.region()),
             "zones and a region that are valid as labels");
    t.Expect(known.zones.empty() || zones == std::set(known.zones.begin(), known.zones.end()),
             absl::StrCat("the zones ", absl::StrJoin(known.zones, ", ")));
    t.Expect(known.region.empty() || found.region() == known.region,
             absl::StrCat("the region ", known.region));
  }
}

void ForeignVolumes(Trial& t) {
  for (const std::string source : {"csi", "nfs"}) {
    pb::Volume volume;
    volume.set_name("hawser-conformance-foreign");
    volume.set_source(source);
    if (source == "csi") volume.set_csi_driver("conformance.hawser.example");
    volume.set_id("another-system-0001");
    t.Expect(Locate(t, volume).result().outcome() == pb::OUTCOME_IMPLEMENTED_ELSEWHERE,
             "OUTCOME_IMPLEMENTED_ELSEWHERE");
  }
}

void AbsentVolumes(Trial& t) {
  for (const Fixture::Volume& known : t.fixture().volumes) {
    if (known.absent) t.Expect(IsFailed(LocateOnce(t, known.volume).result()), "a failure");
  }
}

}  // namespace

Cases VolumeCases() {
  return {
      {"volume.known", "10.1", KnownVolumes, kVolumes | kKnownVolume},
      {"volume.foreign", "10.2", ForeignVolumes, kVolumes},
      {"volume.absent", "10.3", AbsentVolumes, kVolumes | kAbsentVolume},
  };
}

}  // namespace hawser::conformance
