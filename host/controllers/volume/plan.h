// From a PersistentVolume and its disk's place to the write wanted. All pure.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "host/controllers/common/patch.h"
#include "host/kube/model/objects.h"
#include "host/providers/plugin.h"

namespace hawser::host {

struct Location {
  std::vector<std::string> zones;  // Sorted, and each once. May be empty.
  std::string region;              // May be empty.
  bool operator==(const Location&) const = default;
};

// Whether the volume names a disk, and lacks a zone label, a region label or node affinity.
bool NeedsLocation(const kube::PersistentVolume& volume);

// Fails for a zone or region that could not be a Node's label.
absl::StatusOr<Location> ReadLocation(const pb::GetVolumeLabelsResponse& response);

// Overwrites the zone and region labels. Sets node affinity only where there is none, since the API
// server lets it change in no other case.
Patch PlanVolume(const kube::PersistentVolume& volume, const Location& location);

}  // namespace hawser::host
