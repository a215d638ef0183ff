#pragma once

#include <set>
#include <string>

#include "hawser/base/executor.h"
#include "host/kube/model/store.h"

namespace hawser::host {

// Keeps node_collector_zone_size and node_collector_zone_health current. The zone label reads
// "REGION:ZONE". For the executor's thread only.
class ZoneMetrics {
 public:
  ZoneMetrics(Executor& executor, const kube::Store<kube::Node>& nodes);

 private:
  void Publish();

  const kube::Store<kube::Node>& nodes_;
  std::set<std::string> published_;
  Timer timer_;
};

}  // namespace hawser::host
