#pragma once

#include <string>
#include <vector>

#include "hawser/base/executor.h"
#include "hawser/base/task.h"
#include "host/controllers/volume/plan.h"
#include "host/providers/providers.h"

namespace hawser::host {

struct VolumeAnswer {
  // Sanitized. Done if `location` holds, and implemented elsewhere if the volume is no plugin's.
  pb::Result result;
  Location location;
  std::string plugin;
};

// The plugins that the volume's label hawser/provider allows, and that serve volumes or have never
// been described.
std::vector<PluginId> CandidatesFor(const kube::PersistentVolume& volume,
                                    const std::vector<Plugin*>& plugins);

// Asks every candidate where the volume's disk is, and writes nothing. Node affinity is for good,
// so a candidate that is down or still looking, or two that disagree, leave it unknown.
Task<VolumeAnswer> LocateVolume(Executor& executor, Providers& providers,
                                kube::PersistentVolume volume);

}  // namespace hawser::host
